import subprocess
import sys

import pytest

from hashline_tools.syntax.languages import LANGUAGES, language_of


def test_the_table_imports_only_its_types():
    code = (
        "import sys, hashline_tools.errors, typing; known = set(sys.modules); import hashline_tools.syntax.languages;"
        "print(*set(sys.modules) - known)"
    )
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    allowed = {
        "importlib",
        "warnings",
        "hashline_tools.syntax",
        *(f"hashline_tools.syntax.{m}" for m in ("languages", "records")),
    }
    assert {name for name in modules.split() if not name.startswith("importlib.")} <= allowed


def test_parsers_are_imported_on_first_use():
    code = "import sys, hashline_tools.syntax.check, hashline_tools.syntax.outline; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"ast_grep_py", "yaml", "tomli", "markdown_it"} & set(modules.split())


@pytest.mark.parametrize(
    ("path", "first_line", "name"),
    [
        ("src/A.PYI", b"", "Python"),
        ("a.d.mts", b"", "TypeScript"),
        ("a.jsx", b"", "JavaScript"),
        ("a.h", b"", "C++"),
        ("C:\\app\\Rakefile", b"", "Ruby"),
        ("home/.bashrc", b"", "Bash"),
        ("package.json", b"", "JSON"),
        ("web/tsconfig.base.json", b"", "JSONC"),
        (".vscode/settings.json", b"", "JSONC"),
        ("run", b"#!/usr/bin/env -S A=1 python3.12 -u", "Python"),
        ("run", b"#! /bin/sh\n", "Bash"),
        ("a.rb", b"#!/bin/sh", "Ruby"),
        ("run", b"#!/bin/zsh", None),
        ("py", b"", None),
        ("my.vscode/a.json", b"", "JSON"),
        ("a.ipynb", b"", "JSON"),
        ("pom.xml", b"", "XML"),
        ("a.py/notes.txt", b"", None),
    ],
)
def test_language_of(path, first_line, name):
    language = language_of(path, first_line)
    assert (language and language.name) == name


def test_no_two_languages_claim_the_same_files():
    patterns = [pattern for language in LANGUAGES for pattern in language.files.split()]
    assert len(patterns) == len(set(patterns))


def test_traits():
    def having(trait):
        return {language.name for language in LANGUAGES if getattr(language, trait)}

    assert having("is_data") == {"JSON", "JSONC", "TOML", "YAML", "XML"}
    assert having("name") - having("is_code") == having("is_data") | {"CSS", "HTML", "Markdown"}
    assert having("always_utf8") == having("is_data") | {"Python", "Go", "Rust"}
    assert having("name") - having("structural") == having("is_data") | {"Markdown"}
    assert having("is_code") <= having("line_comments")
