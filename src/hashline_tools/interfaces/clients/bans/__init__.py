"""What a client forbids its own tools, as bans on ours. They are read at each call, since a user can change them."""
