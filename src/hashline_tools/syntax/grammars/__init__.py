"""What is done alike in every language that has an ast-grep grammar."""
