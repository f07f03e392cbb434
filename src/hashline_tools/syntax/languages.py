"""One record for each language, and which of them a file is in. Every read imports this, so it is only data."""

import re

from .records import Grammar, Language, Layout, Lazy, Rule, Stray, Unparsable

__all__ = ["LANGUAGES", "OUTLINE_NAMES", "Language", "Unparsable", "language_of"]

_SLASHES = (b"//",)
_HASH = (b"#",)
_TRIPLE_QUOTES = (b'"""', b"'''")
_OUTSIDE_CLASS = "a method outside any class"
# The callee of a test block, such as `describe`, `it.skip` or `test.each([...])`.
_TEST = r" ~ (?:[fx]?(?:describe|it|test)|context|suite|specify|group|testWidgets)(?:$|\.(?!step$)\w)"

_PYTHON = Language(
    "Python",
    "*.py *.pyi *.pyw sconstruct sconscript !python !pypy !uv",
    _HASH,
    Grammar(
        "python",
        (
            Rule("function", "function_definition"),
            Rule("type", "class_definition"),
            Rule("type", "type_alias_statement", "left :identifier"),
            Rule("type", "type_alias_statement", "left :generic_type :identifier"),
            Rule("outer", "assignment", "left:identifier", ("right:lambda",)),
        ),
        wrappers="decorated_definition expression_statement",
        never_empty="block",
        strings="string",
        interpolations="interpolation",
        extract=Lazy("formats.python", "for_grammar"),
        contexts=("%s", "_(%s)", "_ = {%s}", "_: %s"),
        lone_argument="generator_expression",
    ),
    Layout(_TRIPLE_QUOTES),
    always_utf8=True,
    tokens="loose",
    checker=Lazy("formats.python", "new_error"),
    shortcut=Lazy("formats.python", "valid_nearby"),
    string_finder=Lazy("formats.python", "continued_lines"),
)

_JS_FUNCTION = ":arrow_function|function_expression|generator_function"
_JS_HOOK = r"value:call_expression function ~ (React\.)?(memo|forwardRef|useCallback|observer|debounce|throttle)$"
_JS_RULES = (
    Rule("function", "function_declaration generator_function_declaration method_definition"),
    Rule("type", "class_declaration"),
    Rule("function", "variable_declarator", "name:identifier", ("value" + _JS_FUNCTION,)),
    Rule("type", "variable_declarator", "name:identifier", ("value:class",)),
    Rule("holder", "variable_declarator", "name:identifier", ("value:object",)),
    Rule("function", "variable_declarator", "name:identifier", (_JS_HOOK, "value arguments " + _JS_FUNCTION)),
    Rule("outer", "assignment_expression", "left:member_expression", ("right" + _JS_FUNCTION,)),
    Rule("type", "assignment_expression", "left:member_expression", ("right:class",)),
    Rule("outer", "pair", "key", ("value" + _JS_FUNCTION,)),
    Rule("function", "export_statement", ":default", ("value" + _JS_FUNCTION,)),
    Rule("type", "export_statement", ":default", ("value:class",)),
    Rule(
        "function",
        "call_expression",
        "arguments :string|template_string|identifier|member_expression",
        ("..:expression_statement", "function" + _TEST, "arguments " + _JS_FUNCTION),
    ),
)
_JAVASCRIPT = Language(
    "JavaScript",
    "*.js *.jsx *.mjs *.cjs jakefile !node !nodejs",
    _SLASHES,
    _JS := Grammar(
        "javascript",
        (*_JS_RULES, Rule("function", "field_definition", "property", ("value" + _JS_FUNCTION,))),
        wrappers="export_statement ambient_declaration lexical_declaration variable_declaration expression_statement",
        prefixes="decorator",
        inner_doc=(b"/// <",),
        strings="string template_string",
        interpolations="template_substitution",
        strays=(Stray("jsx_element", ("open_tag name != close_tag name",), message="the closing tag does not match"),),
        bridge=Lazy("formats.javascript", "bridge"),
        contexts=("%s", "class _ { %s }", "_ = { %s }", "<_ %s />"),
    ),
    Layout((b"`",)),
    tokens="loose",
)
_TSX_GRAMMAR = _JS._replace(
    name="tsx",
    rules=(
        *_JS_RULES,
        Rule("function", "function_signature abstract_method_signature"),
        Rule("function", "public_field_definition", when=("value" + _JS_FUNCTION,)),
        Rule("type", "abstract_class_declaration interface_declaration enum_declaration type_alias_declaration"),
        Rule("type", "module internal_module"),
        Rule("type", "ambient_declaration", ":global"),
        Rule("outer", "method_signature"),
    ),
    bridge=Lazy("formats.javascript", "bridge_types"),
    contexts=(*_JS.contexts, "let _: %s"),
)
_TSX = _JAVASCRIPT._replace(name="TSX", files="*.tsx", grammar=_TSX_GRAMMAR)
_TYPESCRIPT = _JAVASCRIPT._replace(
    name="TypeScript",
    files="*.ts *.mts *.cts !deno !bun !ts-node !tsx",
    grammar=_TSX_GRAMMAR._replace(name="typescript", strays=()),
)
_VUE = Language(
    "Vue",
    "*.vue",
    _SLASHES,
    _TSX_GRAMMAR._replace(extract=Lazy("formats.html", "scripts")),
    checker=Lazy("formats.html", "new_component_error"),
    shortcut=None,
)
_SVELTE = _VUE._replace(name="Svelte", files="*.svelte")

_GO = Language(
    "Go",
    "*.go",
    _SLASHES,
    Grammar(
        "go",
        (
            Rule("function", "function_declaration"),
            Rule("function", "method_declaration", owner="receiver :parameter_declaration type"),
            Rule("type", "type_spec type_alias"),
            Rule("outer", "method_elem"),
            Rule("outer", "var_spec", when=("value :func_literal",)),
        ),
        dressing="generic_type.type parenthesized_type. pointer_type.",
        wrappers="type_declaration var_declaration",
        strings="raw_string_literal",
        contexts=("%s\n", "func _() { %s }", "func _() { _ = %s }", "var _ = _{%s}", "var _ %s\n"),
    ),
    Layout((b"`",)),
    always_utf8=True,
)

_RUST = Language(
    "Rust",
    "*.rs",
    _SLASHES,
    Grammar(
        "rust",
        (
            Rule("function", "function_item function_signature_item macro_definition"),
            Rule("type", "struct_item enum_item union_item trait_item mod_item type_item associated_type"),
            Rule("type", "impl_item", "type"),
        ),
        dressing="generic_type.type dynamic_type.trait pointer_type.type reference_type.type"
        " scoped_type_identifier.name",
        prefixes="attribute_item",
        comments="line_comment block_comment",
        inner_doc=(b"//!", b"/*!"),
        strings="string_literal raw_string_literal",
        strays=(
            Stray("source_file > function_item", ("parameters :self_parameter",), message="a method outside any impl"),
        ),
        contexts=("%s", "fn _f() { %s }", "fn _f() { _ = %s; }", "type _T = %s;", "fn _f() { let %s = _v; }"),
    ),
    always_utf8=True,
)

_IN_CLASS = (
    "%s",
    "class _C { %s }",
    "class _C { void _f() { %s } }",
    "class _C { void _f() { _v = %s; } }",
    "class _C { %s _v; }",
)
_JAVA = Language(
    "Java",
    "*.java",
    _SLASHES,
    Grammar(
        "java",
        (
            Rule("function", "method_declaration constructor_declaration compact_constructor_declaration"),
            Rule("function", "annotation_type_element_declaration"),
            Rule("type", "class_declaration interface_declaration enum_declaration record_declaration"),
            Rule("type", "annotation_type_declaration module_declaration"),
            Rule("holder", "enum_constant", when=("body",)),
        ),
        comments="line_comment block_comment",
        strings="string_literal",
        # A compact source file has a `main` and no class.
        strays=(
            Stray("program > method_declaration", (r"not .. ~ (?s:.*\n)?(\w+ )*void main\(",), message=_OUTSIDE_CLASS),
        ),
        contexts=(*_IN_CLASS, "%s class _C {}"),
    ),
    Layout((b'"""',)),
)

_C_SHARP = Language(
    "C#",
    "*.cs *.csx",
    _SLASHES,
    Grammar(
        "csharp",
        (
            Rule("function", "method_declaration constructor_declaration destructor_declaration"),
            Rule("function", "local_function_statement property_declaration event_declaration"),
            Rule("function", "indexer_declaration", ":this"),
            Rule("function", "operator_declaration conversion_operator_declaration", ":operator"),
            Rule("type", "class_declaration struct_declaration interface_declaration enum_declaration"),
            Rule("type", "record_declaration delegate_declaration"),
            Rule("type", "namespace_declaration file_scoped_namespace_declaration"),
        ),
        wrappers="global_statement",
        strings="verbatim_string_literal raw_string_literal interpolated_string_expression",
        interpolations="interpolation",
        strays=(
            Stray("namespace_declaration > declaration_list > method_declaration", message=_OUTSIDE_CLASS),
            Stray(
                "global_statement > local_function_statement",
                (".. .. :file_scoped_namespace_declaration",),
                message=_OUTSIDE_CLASS,
            ),
        ),
        bridge=Lazy("formats.c_family", "bridge_c_sharp"),
        contexts=_IN_CLASS,
    ),
    Layout((b'"""',)),
)

_C_RULES = (
    Rule("function", "preproc_function_def"),
    Rule("function", "function_definition", "declarator"),
    Rule("prototype", "declaration", "declarator"),
    Rule("type", "type_definition", "declarator"),
)
_WITH_BODY = ("body", "not ..:type_definition")  # `typedef struct tag {...} name;` is one definition
_C = Language(
    "C",
    "*.c",
    _SLASHES,
    _C_GRAMMAR := Grammar(
        "c",
        (*_C_RULES, Rule("type", "struct_specifier union_specifier enum_specifier", when=_WITH_BODY)),
        dressing="array_declarator.declarator attributed_declarator. function_declarator.declarator"
        " parenthesized_declarator. pointer_declarator.declarator reference_declarator."
        " template_function.name template_type.name qualified_identifier.name",
        wrappers="linkage_specification template_declaration friend_declaration",
        strings="string_literal",
        most_new_lines=40,
        bridge=Lazy("formats.c_family", "bridge"),
        contexts=("%s\n", "void _f() { %s }", "void _f() { _v = %s; }", "%s _v;"),
    ),
    # A label, and a function's name below its return type.
    Layout(continuations=(rb"\w+:(?!:)", rb"(?<=[\w*]\n)\w+ ?\(")),
    outliner=Lazy("formats.c_family", "definitions"),
    checker=Lazy("formats.c_family", "new_error"),
    shortcut=Lazy("formats.c_family", "valid_nearby"),
)
_CPP = _C._replace(
    name="C++",
    # A `.h` file may be either; the C++ grammar reads both.
    files="*.h *.cc *.cpp *.cxx *.c++ *.hh *.hpp *.hxx *.h++ *.ipp *.tpp *.inl *.cppm",
    grammar=_C_GRAMMAR._replace(
        name="cpp",
        rules=(
            *_C_GRAMMAR.rules,
            Rule("type", "namespace_definition alias_declaration concept_definition"),
            Rule("type", "class_specifier", when=_WITH_BODY),
            Rule("prototype", "field_declaration", "declarator"),
        ),
        strings="string_literal raw_string_literal",
        contexts=(*_C_GRAMMAR.contexts, "class _C { %s };"),
    ),
)

_RUBY = Language(
    "Ruby",
    "*.rb *.rake *.gemspec *.podspec *.ru rakefile gemfile guardfile podfile vagrantfile brewfile !ruby",
    _HASH,
    Grammar(
        "ruby",
        (
            Rule("function", "method singleton_method"),
            Rule("type", "class module"),
            Rule("outer", "assignment", "left:constant", ("right:lambda",)),
            Rule("holder", "assignment", "left:constant", ("right:call block",)),
            Rule("function", "call", "arguments :string|constant|scope_resolution", ("block", "method" + _TEST)),
        ),
        wrappers="argument_list call",
        suffixes="heredoc_body",
        inner_doc=(b"# frozen_string_literal",),
        strings="string heredoc_body subshell",
        interpolations="interpolation",
        strays=(Stray("identifier", ("..:program|body_statement|then",), text="^(end|else|ensure|rescue)$"),),
    ),
)

_PHP_FUNCTION = ":anonymous_function|arrow_function"
_PHP = Language(
    "PHP",
    "*.php *.phtml !php",
    (b"//", b"#"),
    Grammar(
        "php",
        (
            Rule("function", "function_definition method_declaration"),
            Rule("type", "class_declaration interface_declaration trait_declaration enum_declaration"),
            Rule("type", "namespace_definition"),
            Rule("outer", "assignment_expression", "left:variable_name :name", ("right" + _PHP_FUNCTION,)),
            Rule(
                "function",
                "function_call_expression",
                "arguments :argument :string|encapsed_string",
                ("..:expression_statement", "function" + _TEST, r"arguments ~ (?s).*\b(function|fn) *\("),
            ),
        ),
        wrappers="expression_statement",
        strings="string encapsed_string heredoc nowdoc",
        extract=Lazy("formats.php", "code"),
        contexts=("%s", "%s;", "class _C { %s }"),
    ),
    Layout(prelude=b"<?php\n"),
)

_BASH = Language(
    "Bash",
    "*.sh *.bash .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .envrc pkgbuild"
    " !sh !bash !dash !ash",
    _HASH,
    Grammar(
        "bash",
        (Rule("function", "function_definition"),),
        wrappers="redirected_statement",
        strings="string raw_string ansi_c_string heredoc_body",
        strays=(Stray("command_name", text=r"^(fi|done|esac|then|else|elif|do|\})$"),),
        most_new_lines=40,
        bridge=Lazy("formats.bash", "bridge"),
    ),
    tokens=None,
)

_KOTLIN = Language(
    "Kotlin",
    "*.kt *.kts",
    _SLASHES,
    Grammar(
        "kotlin",
        (
            Rule("function", "function_declaration", ":simple_identifier"),
            Rule("function", "secondary_constructor", ":constructor"),
            Rule("function", "anonymous_initializer", ":init"),
            Rule("type", "class_declaration object_declaration type_alias companion_object", ":type_identifier"),
            Rule("type", "companion_object", ":companion"),
            Rule(
                "function",
                "call_expression",
                ":call_suffix :value_arguments :value_argument :string_literal",
                (":simple_identifier" + _TEST, ":call_suffix :annotated_lambda"),
            ),
        ),
        comments="line_comment multiline_comment",
        strings="string_literal",
        interpolations="interpolated_expression",
        strays=(
            Stray("source_file > function_declaration", (r":modifiers ~ (\w+ )*override",), message=_OUTSIDE_CLASS),
        ),
        trusted=False,
        contexts=("%s\n", "class _C {\n%s\n}", "var _v: %s\n"),
    ),
    Layout((b'"""',)),
)

_SWIFT = Language(
    "Swift",
    "*.swift",
    _SLASHES,
    Grammar(
        "swift",
        (
            Rule("function", "function_declaration protocol_function_declaration"),
            Rule("function", "init_declaration deinit_declaration subscript_declaration", ":init|deinit|subscript"),
            Rule("outer", "property_declaration", when=(":computed_property",)),
            Rule("type", "class_declaration protocol_declaration typealias_declaration"),
            Rule(
                "function",
                "call_expression",
                ":call_suffix :value_arguments :value_argument :line_string_literal",
                (":simple_identifier" + _TEST, ":call_suffix :lambda_literal"),
            ),
        ),
        comments="comment multiline_comment",
        inner_doc=(b"// MARK:",),
        strings="multi_line_string_literal raw_string_literal",
        interpolations="interpolated_expression",
        trusted=False,
        contexts=("%s\n", "class _C {\n%s\n}", "var _v: %s\n"),
    ),
    Layout((b'"""',)),
)

_SCALA = Language(
    "Scala",
    "*.scala *.sc *.sbt",
    _SLASHES,
    Grammar(
        "scala",
        (
            Rule("function", "function_definition function_declaration given_definition"),
            Rule("type", "class_definition object_definition trait_definition enum_definition"),
            Rule("type", "package_object type_definition"),
            Rule("type", "extension_definition", ":extension"),
            Rule(
                "function",
                "call_expression",
                "function:call_expression arguments :string",
                ("arguments:block", "function function" + _TEST),
            ),
        ),
        never_empty="indented_block template_body extension_definition",
        comments="comment block_comment",
        strings="string interpolated_string",
        interpolations="interpolation",
        trusted=False,
    ),
    Layout((b'"""',)),
)

_DART_NAME = (
    ":function_signature|getter_signature|setter_signature|constructor_signature|factory_constructor_signature"
    "|constant_constructor_signature|redirecting_factory_constructor_signature -:identifier"
)
_DART = Language(
    "Dart",
    "*.dart",
    _SLASHES,
    Grammar(
        "dart",
        (
            Rule("function", "function_declaration local_function_declaration", _DART_NAME),
            Rule("function", "getter_declaration setter_declaration declaration", _DART_NAME),
            Rule("function", "method_declaration", ":method_signature " + _DART_NAME),
            Rule("function", "method_declaration", ":method_signature :operator_signature :operator"),
            Rule("type", "class_declaration mixin_declaration enum_declaration extension_declaration"),
            Rule("type", "extension_type_declaration"),
            Rule("type", "type_alias", ":type_identifier"),
            Rule(
                "function",
                "call_expression",
                "arguments :string_literal",
                ("..:expression_statement", "function" + _TEST, "arguments :function_expression"),
            ),
        ),
        wrappers="class_member expression_statement",
        strings="string_literal_single_quotes_multiple string_literal_double_quotes_multiple"
        " raw_string_literal_single_quotes_multiple raw_string_literal_double_quotes_multiple",
        interpolations="template_substitution",
        trusted=False,
        contexts=_IN_CLASS,
    ),
    Layout(_TRIPLE_QUOTES),
)

_LUA = Language(
    "Lua",
    "*.lua *.rockspec !lua !luajit",
    (b"--",),
    Grammar(
        "lua",
        (
            Rule("function", "function_declaration"),
            Rule("outer", "assignment_statement", ":variable_list", (":expression_list :function_definition",)),
            Rule("holder", "assignment_statement", ":variable_list", (":expression_list :table_constructor",)),
            Rule("outer", "field", when=("value:function_definition",)),
            Rule("function", "function_call", "arguments :string", ("name" + _TEST, "arguments :function_definition")),
        ),
        wrappers="variable_declaration",
        strings="string",
        contexts=("%s", "_v = %s"),
    ),
    Layout((b"[[", b"]]"), (rb"until\b",)),
)

_CSS = Language(
    "CSS",
    "*.css",
    grammar=Grammar(
        "css",
        (
            Rule("type", "rule_set media_statement supports_statement", "."),
            Rule("type", "keyframes_statement", ":keyframes_name"),
            Rule("type", "at_rule", ".", (":block",)),
        ),
        strings="string_value",
        trusted=False,
        contexts=("%s", "a { %s }", "a { %s; }", "a { b: %s; }"),
    ),
    is_code=False,
)

_NO_CODE = Language("", "", is_code=False, outliner=None, checker=None, shortcut=None, string_finder=None)
_HTML = _NO_CODE._replace(
    name="HTML",
    files="*.html *.htm",
    grammar=Grammar("html"),
    outliner=Lazy("formats.html", "definitions"),
    checker=Lazy("formats.html", "new_error"),
)
_MARKDOWN = _NO_CODE._replace(
    name="Markdown", files="*.md *.markdown *.mdx", outliner=Lazy("formats.markdown", "definitions")
)

_DATA = _NO_CODE._replace(is_data=True, always_utf8=True)
_JSON = _DATA._replace(
    name="JSON",
    files="*.json *.ipynb *.geojson *.webmanifest pipfile.lock composer.lock",
    outliner=Lazy("formats.json", "definitions"),
    checker=Lazy("formats.json", "new_error"),
)
_JSONC = _JSON._replace(
    name="JSONC",
    files="*.jsonc *.code-workspace .babelrc .eslintrc.json .jshintrc .swcrc deno.json devcontainer.json"
    " .devcontainer.json tslint.json typedoc.json turbo.json tsconfig*.json jsconfig*.json appsettings*.json"
    " .vscode/*.json",
    line_comments=_SLASHES,
    checker=Lazy("formats.json", "new_error_with_comments"),
)
_TOML = _DATA._replace(
    name="TOML",
    files="*.toml pipfile cargo.lock poetry.lock uv.lock",
    line_comments=_HASH,
    outliner=Lazy("formats.toml", "definitions"),
    checker=Lazy("formats.toml", "new_error"),
    shortcut=Lazy("formats.toml", "valid_nearby"),
    string_finder=Lazy("formats.toml", "continued_lines"),
)
_YAML = _DATA._replace(
    name="YAML",
    files="*.yaml *.yml *.cff .clang-format .clang-tidy",
    line_comments=_HASH,
    outliner=Lazy("formats.yaml", "definitions"),
    checker=Lazy("formats.yaml", "new_error"),
    shortcut=Lazy("formats.yaml", "valid_nearby"),
)
_XML = _DATA._replace(
    name="XML",
    files="*.xml *.xsd *.xsl *.xslt *.svg *.xhtml *.xaml *.plist *.resx *.wsdl *.csproj *.fsproj *.vbproj *.vcxproj"
    " *.nuspec *.storyboard *.xib",
    checker=Lazy("formats.xml", "new_error"),
)

LANGUAGES = (
    *(_PYTHON, _JAVASCRIPT, _TYPESCRIPT, _TSX, _GO, _RUST, _JAVA, _C, _CPP, _C_SHARP, _RUBY, _PHP, _BASH, _KOTLIN),
    *(_SWIFT, _SCALA, _DART, _LUA, _VUE, _SVELTE, _CSS, _HTML, _MARKDOWN, _JSON, _JSONC, _TOML, _YAML, _XML),
)
OUTLINE_NAMES = tuple(language.name for language in LANGUAGES if language.outlines)

_BY_PATTERN = {pattern: language for language in LANGUAGES for pattern in language.files.split()}
_STARRED = [(pattern.split("*"), language) for pattern, language in _BY_PATTERN.items() if "*" in pattern[1:]]
# The program's name without its version, past `env` and its options and assignments.
_INTERPRETER = rb"#!\s*(?:\S*/)?(?:env\s+(?:(?:-\S*|\w+=\S*)\s+)*)?([a-z-]+)[\d.]*(?:\s|$)"


def language_of(path: str, first_line: bytes) -> Language | None:
    """The language that a file's name implies, or else its shebang."""
    folder, _, name = path.replace("\\", "/").lower().rpartition("/")
    for (head, tail), starred in _STARRED:
        if name.endswith(tail) and (name.startswith(head) or f"/{folder}/".endswith(f"/{head}")):
            return starred
    _, dot, extension = name.rpartition(".")
    if language := _BY_PATTERN.get(name) or _BY_PATTERN.get(f"*{dot}{extension}"):
        return language
    shebang = first_line.startswith(b"#!") and re.match(_INTERPRETER, first_line[:256])
    return _BY_PATTERN.get(f"!{shebang[1].decode()}") if shebang else None
