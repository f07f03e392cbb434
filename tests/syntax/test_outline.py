"""Names and ranges in each language. An expected row is `name first-last`, 1-based, indented by depth."""

from concurrent.futures import ThreadPoolExecutor
from textwrap import dedent

import pytest

from hashline_tools.syntax.languages import OUTLINE_NAMES, Unparsable, language_of
from hashline_tools.syntax.outline import definitions


def outline(path, source):
    return definitions(language_of(path, b""), dedent(source).lstrip("\n").encode())


def rows(path, source):
    """Rows joined by `|`. A `!` marks a definition without whole lines."""
    return "|".join(
        f"{' ' * d.depth}{d.name} {d.first + 1}-{d.last + 1}{'' if d.whole_lines else '!'}"
        for d in outline(path, source)
    )


SAMPLES = {
    "a.py": (
        """
        @cache
        async def load(path):
            pick = lambda x: x
            def inner():
                pass
            # a note after the code

        class Parser:  # comment
            limit = 3
            @property
            @final
            def naïve(self): return 1
        type Pair[T] = tuple[T, T]
        key = lambda x: x
        """,
        "load 1-5| load.inner 4-5|Parser 8-12| Parser.naïve 10-12|Pair 13-13|key 14-14",
    ),
    "a.js": (
        """
        export const load = async () => {
          const options = { retry: () => 1 };
        };
        class Parser {
          onClick = () => {};
          static *items() {}
        }
        Parser.prototype.reset = function () {};
        const api = {
          get() {},
          put: () => {},
        };
        const sizes = { small: 1 };
        const names = items.map((item) => item.name);
        export default function () {}
        """,
        "load 1-3|Parser 4-7| Parser.onClick 5-5| Parser.items 6-6|Parser.reset 8-8"
        "|api 9-12| api.get 10-10| api.put 11-11|default 15-15",
    ),
    "a.ts": (
        """
        @Component({})
        export abstract class View<in out T> {
          @Input()
          // why
          @Other()
          draw(): void {}
          abstract size(): number;
        }
        export interface Shape {
          area(): number;
        }
        type Id = string;
        declare module "pkg" {
          export function f(): void;
        }
        namespace A.B {
          enum Color { Red }
        }
        """,
        "View 1-8| View.draw 3-6| View.size 7-7|Shape 9-11| Shape.area 10-10|Id 12-12"
        "|pkg 13-15| pkg.f 14-14|A.B 16-18| A.B.Color 17-17",
    ),
    "a.tsx": (
        """
        export const Row = React.memo((props: Props) => {
          const onClick = () => {};
          return <li onClick={onClick} />;
        });
        """,
        "Row 1-4| Row.onClick 2-2",
    ),
    "a.go": (
        """
        package a
        type Parser[T any] struct {
            depth int
        }
        func (p *Parser[T]) Load() {
            local := func() {}
        }
        type (
            ID = int
            Reader interface {
                Read() error
            }
        )
        func main() {}
        """,
        "Parser 2-4|Parser.Load 5-7|ID 9-9|Reader 10-12| Reader.Read 11-11|main 14-14",
    ),
    "a.rs": (
        """
        #[derive(Debug)]
        /// Docs.
        #[repr(C)]
        pub struct Parser<T>(T);
        impl<T> Display for &crate::Parser<T> {
            #[inline]
            fn fmt(&self) {}
        }
        mod tests {
            trait Load {
                fn load(&self);
            }
        }
        macro_rules! twice { () => {}; }
        """,
        "Parser 1-4|Parser 5-8| Parser.fmt 6-7|tests 9-13| tests.Load 10-12|  tests.Load.load 11-11|twice 14-14",
    ),
    "A.java": (
        """
        @Deprecated
        public class Parser {
            int depth;
            Parser() {}
            @Override
            public String toString() {
                return "";
            }
            record Point(int x) {}
            enum Mode { FAST }
        }
        """,
        "Parser 1-11| Parser.Parser 4-4| Parser.toString 5-8| Parser.Point 9-9| Parser.Mode 10-10",
    ),
    "a.c": (
        """
        #define MAX(a, b) \\
            ((a) > (b) ? (a) : (b))

        typedef struct node {
            struct node *next;
        } node_t;
        static char *name(void);
        int elsewhere(int);
        int (*hook)(int);
        static char *
        name(void)
        {
            Py_BEGIN_ALLOW_THREADS
            return 0;
        }
        enum mode { FAST };
        """,
        "MAX 1-2|node_t 4-6|elsewhere 8-8|name 10-15|mode 16-16",
    ),
    "a.hpp": (
        """
        namespace a::b {
        template <class T>
        class LIB_EXPORT Box : public Base {
          Q_OBJECT
         public:
          ~Box() {}
          T &get() const;
          operator bool() const { return true; }
          int size;
        };
        }  // namespace a::b
        template <class T>
        T &Box<T>::get() const {
          Guard guard(lock);
        }
        using Id = int;
        """,
        "a.b 1-11| a.b.Box 2-10|  a.b.Box.~Box 6-6|  a.b.Box.get 7-7|  a.b.Box.operator bool 8-8"
        "|Box.get 12-15|Id 16-16",
    ),
    "a.cs": (
        """
        namespace App.Core
        {
            [Serializable]
            public class Parser
            {
                public int Depth { get; set; }
                [Pure]
                public int Load() => 1;
            }
            record Point(int X);
        }
        """,
        "App.Core 1-11| App.Core.Parser 3-9|  App.Core.Parser.Depth 6-6|  App.Core.Parser.Load 7-8"
        "| App.Core.Point 10-10",
    ),
    "a.rb": (
        """
        module App::Core
          class Parser
            def self.load(path)
            end # load
            private def empty?
              true
            end
            def query = <<~SQL
              select 1
            SQL
          end
        end
        """,
        "App.Core 1-12| App.Core.Parser 2-11|  App.Core.Parser.load 3-4|  App.Core.Parser.empty? 5-7"
        "|  App.Core.Parser.query 8-10",
    ),
    "a.php": (
        """
        <?php
        namespace App\\Core;
        #[Entity]
        final class Parser {
            public static function load() {
            }
        }
        $twice = fn($x) => 2 * $x;
        """,
        "App.Core 2-2|Parser 3-7| Parser.load 5-6|twice 8-8",
    ),
    "a.sh": (
        """
        usage() {
          cat <<EOF
        fake() {
        }
        EOF
        }
        function main { echo "${1//&/\\&amp;}"; }  # entry
        """,
        "usage 1-6|main 7-7",
    ),
    "a.md": (
        """
        ---
        title: x
        ---
        # Guide #
        ```sh
        # a comment
        ```
        ### C#

        Two
        words
        -----
        - item
        ---
        <!--
        # hidden
        -->

        # End

        """,
        "Guide 4-17| Guide.C# 8-8| Guide.Two words 10-17|End 19-19",
    ),
    "a.kt": (
        """
        /** A parser. */
        @Keep
        abstract class Parser {
          var depth = 0

          /** Steps. */
          abstract fun step(n: Long)
          constructor(n: Int) {}
          companion object {
            fun String.load() = 1
          }
        }
        typealias Id = Int
        """,
        "Parser 1-12| Parser.step 6-7| Parser.constructor 8-8| Parser.companion 9-11"
        "|  Parser.companion.load 10-10|Id 13-13",
    ),
    "a.swift": (
        """
        // MARK: Parsing
        /// A parser.
        @objc class Parser {
          var depth = 0
          var isDeep: Bool { depth > 9 }
          init() {}
        }
        extension Parser {
          func load() {}
        }
        protocol Loader {
          func load()
        }
        """,
        "Parser 2-7| Parser.isDeep 5-5| Parser.init 6-6|Parser 8-10| Parser.load 9-9|Loader 11-13| Loader.load 12-12",
    ),
    "a.scala": (
        """
        case class Parser(depth: Int) {
          @inline def load(): Int = 1
          test("loads") {
            load()
          }
        }
        object Main:
          val n = 1
          def run() =
            load()

        // Loads.
        trait Loader
        """,
        "Parser 1-6| Parser.load 2-2| Parser.loads 3-5|Main 7-10| Main.run 9-10|Loader 12-13",
    ),
    "a.dart": (
        """
        class Parser {
          const Parser(this.depth);
          factory Parser.empty() => Parser(0);
          final int depth;
          /// Shows it.
          @override
          String get text => '';
        }
        void main() {
          test('loads', () {
            load();
          });
        }
        """,
        "Parser 1-8| Parser.Parser 2-2| Parser.empty 3-3| Parser.text 5-7|main 9-13| main.loads 10-12",
    ),
    "a.lua": (
        """
        local M = {
          reset = function() end,
        }
        --- Loads.
        function M.Parser:load()
          local pick = function() end
        end
        M.dump = function() end
        it("loads", function()
        end)
        """,
        "M 1-3| M.reset 2-2|M.Parser.load 4-7|M.dump 8-8|loads 9-10",
    ),
    "a.css": (
        """
        /* Links. */
        a:hover,
        b {
          color: red;
        }
        @media (min-width: 1px) {
          nav { margin: 0 }
        }
        @keyframes fade {}
        """,
        "a:hover, b 1-5|@media (min-width: 1px) 6-8| @media (min-width: 1px).nav 7-7|fade 9-9",
    ),
    "a.html": (
        """
        <body>
          <!-- The menu. -->
          <div id="menu" title="a > b">
            <p>One<br><b id="two">two</b>
          </div>
          <script>
            function open() { return "</div>"; }
          </script>
        </body>
        """,
        "body 1-9| body.menu 2-5|  body.menu.two 4-4!| body.script 6-8|  body.script.open 7-7",
    ),
    "a.vue": (
        """
        <template>
          <p>function fake() {} é</p>
        </template>
        <script lang="ts">
        export default {
          methods: {
            load(path: string) {},
          },
        };
        </script>
        """,
        "load 7-7",
    ),
    "a.svelte": (
        """
        <script context="module">export function load() {}</script>
        <script>
          const close = () => {};
        </script>
        <b on:click={() => close()} />
        """,
        "load 1-1!|close 3-3",
    ),
    "a.json": (
        """
        {
          "scripts": {
            "test": "a, {",
            "lint": "b"
          },
          "people": [
            {"name": "c"},
            {"name": "d"}
          ],
          "only": {
            "child": 1
          }
        }
        """,
        "scripts 2-5| scripts.test 3-3| scripts.lint 4-4!|people 6-9| people.0 7-7| people.1 8-8!"
        "|only 10-12!| only.child 11-11",
    ),
    "a.jsonc": (
        """
        {
          // Why.
          // And how.
          "a": 1, // beside
          "b": {},
        }
        """,
        "a 2-4|b 5-5",
    ),
    "a.toml": (
        """
        name = "a"
        # The tool.
        [tool.ruff]
        select = [
          "[E]",
        ]
        [tool.ruff."lint"]
        a.b = {
          c = 1,
        }

        [[bin]]
        """,
        "name 1-1|tool.ruff 2-10| tool.ruff.select 4-6| tool.ruff.lint 7-10|  tool.ruff.lint.a.b 8-10|bin 12-12",
    ),
    "a.yaml": (
        """
        jobs:
          # Builds.
          build:
            steps:
              - run: |
                  # text

              - uses: {a: b}
            env:
          base: &base
            on: [a,
              b]
        other: *base
        """,
        "jobs 1-12!| jobs.build 2-9|  jobs.build.steps 4-8|   jobs.build.steps.0 5-6|   jobs.build.steps.1 8-8"
        "|  jobs.build.env 9-9| jobs.base 10-12!|  jobs.base.on 11-12|other 13-13",
    ),
}


@pytest.mark.parametrize("path", SAMPLES)
def test_names_and_ranges(path):
    source, expected = SAMPLES[path]
    assert rows(path, source) == expected


def test_every_outline_language_has_a_sample():
    assert sorted(language_of(path, b"").name for path in SAMPLES) == sorted(OUTLINE_NAMES)


@pytest.mark.parametrize("path", SAMPLES)
def test_label_is_the_line_with_the_name(path):
    lines = dedent(SAMPLES[path][0]).lstrip("\n").split("\n")
    for definition in outline(path, SAMPLES[path][0]):
        name = definition.name.rpartition(".")[2].split()[0]
        assert name.isdigit() or name in lines[definition.label]  # a list's item has only an index


@pytest.mark.parametrize(
    ("path", "source", "expected"),
    [
        ("a.js", "function a() {} function b() {}", "a 1-1!|b 1-1!"),
        ("a.js", "const a = () => {},\n  b = () => {};", "a 1-1!|b 2-2!"),
        ("a.js", "function a() {} /* note */ // more", "a 1-1"),
        ("a.js", "function a() {} /* note */ run();", "a 1-1!"),
        ("a.c", "void a() {} /* open\n*/", "a 1-1!"),
        ("a.py", "class A: key = lambda: 1", "A 1-1| A.key 1-1!"),
        ("a.c", "struct a {\n  int x;\n} instance;", "a 1-3!"),
        ("a.c", "#if A\nint f(int a) {\n#else\nint f(void) {\n#endif\n}", "f 2-6!"),
        ("a.c", "#if A\nint f() { a; }\n#else\nint g() { b; }\n#endif", "f 2-2|g 4-4"),
        # A lost brace, then a stray one.
        ("a.c", "int f() {\n  if (a) {\n}\nint g() {\n}", "f 1-5!| f.g 4-5"),
        ("a.go", "func f() {\n\tif a {\n\t}\n\t}\n\tb()\n}\nfunc g() {\n}", "f 1-4!|g 7-8"),
        ("a.py", "def f():\n    a = = 1\ndef g():\n    pass", "f 1-2!|g 3-4"),
        # What is left would not parse.
        ("a.py", "class A:\n    # note\n    def f(self): pass", "A 1-3| A.f 2-3!"),
        ("a.js", "if (a)\n  b.c = () => {};", "b.c 2-2!"),
        ("A.java", "enum A {\n  B {\n    void f() {}\n  };\n  int c;\n}", "A 1-6| A.B 2-4!|  A.B.f 3-3"),
        ("a.json", '{ "a": 1\n, "b": 2\n}', "a 1-1!|b 2-2!"),
        ("a.yaml", "a:\n  {{- if .B }}\n  b: {{ .C }}-d\n  {{- end }}", "a 1-3!| a.b 3-3!"),
        ("a.php", "<p><?php function a() {} ?></p>\n<?php\nfunction b() {}", "a 1-1!|b 3-3"),
    ],
)
def test_whole_lines(path, source, expected):
    assert rows(path, source) == expected


@pytest.mark.parametrize(
    ("path", "source", "expected"),
    [
        ("a.go", "package a\n\n// Pad pads.\nfunc Pad() {\n}", "Pad 3-5"),
        ("a.go", "package a\n\n// A section.\n\nfunc Pad() {}", "Pad 5-5"),
        ("a.js", "a();\n\n/**\n * Doc.\n */\n\nfunction f() {}", "f 3-7"),
        ("a.js", "a(); // about a\nfunction f() {}", "f 2-2"),
        ("a.js", "// Copyright A\n/** Doc. */\nfunction f() {}", "f 2-3"),
        ("a.lua", "a()\n--[[ Doc. ]]--\nfunction f() end", "f 2-3"),
        ("a.sh", "#!/bin/sh\n# Runs.\nrun() { a; }", "run 2-3"),
        ("a.py", "# Copyright A\ndef f(): pass", "f 2-2"),
        ("a.py", "def f():\n    a\n    # about a\ndef g(): pass", "f 1-2|g 4-4"),
        ("a.py", 'a = """\n# text"""\ndef f(): pass', "f 3-3"),
        ("a.rs", "//! The module.\n/// Doc.\n#[inline]\n\nfn f() {}", "f 2-5"),
        ("a.c", "int a;\n/* Doc. */\nAPI_CALL int f(void) {}", "f 2-3"),
        ("a.c", "int a;\n/* Doc. */\nAPI_CALL\nstatic int f(void) {}", "f 2-4"),
        ("a.cpp", "int a;\n// Doc.\nBEGIN_NAMESPACE\nclass A {};", "A 4-4"),
        ("a.c", "int a;\n/** Doc. */\n#if A\nint f(void) {}\n#endif", "f 4-4"),
    ],
)
def test_a_range_holds_its_own_comments_and_no_others(path, source, expected):
    assert rows(path, source) == expected


@pytest.mark.parametrize(
    ("path", "source", "expected"),
    [
        (
            "a.test.ts",
            "describe('toast', () => {\n  it('closes', () => {\n    x()\n  })\n})",
            "toast 1-5| toast.closes 2-4",
        ),
        ("a.js", "test.each([1])(`adds a::b`, async function () {});\nit.skip('b', () => {});", "adds a::b 1-1|b 2-2"),
        ("a.js", "items('a', () => {});\ntest('b');\npattern.test('c', () => {});", ""),
        ("a.rb", "RSpec.describe Toast do\n  it 'closes' do\n  end\nend", "Toast 1-4| Toast.closes 2-3"),
        ("a.php", "<?php\nit('closes', function () {\n});", "closes 2-3"),
        ("a.kt", 'class A : Spec({\n  test("closes") {\n  }\n})', "A 1-4| A.closes 2-3"),
        ("a.swift", 'describe("toast") {\n  it("closes") {\n  }\n}', "toast 1-4| toast.closes 2-3"),
    ],
)
def test_test_blocks(path, source, expected):
    assert rows(path, source) == expected


def test_no_heading_inside_html_or_from_a_link_definition():
    assert rows("a.md", "# T\n\n<section>\n# not one\n</section>\n\n[a]: b\n---\n") == "T 1-8"


@pytest.mark.parametrize("path", ["a.py", "a.go", "a.md", "a.yaml", "a.toml"])
def test_other_line_separators_are_not_lines(path):
    line = {"a.py": "def f(): pass", "a.go": "func f() {}", "a.md": "# f", "a.yaml": "f: 1", "a.toml": "f = 1"}[path]
    comment = {"a.go": "//", "a.md": ""}.get(path, "#")
    assert rows(path, f"{comment} 中\u2028\x85😀\n\n{line}\n") == "f 3-3"


def test_thousands_of_comment_paragraphs():
    assert rows("a.py", "a = 1\n" + "# a note\n\n" * 30_000 + "# Doc.\ndef f(): pass") == "f 60002-60003"


def test_thousands_of_comment_lines():
    comments = "    # it's a note, and a rather long one at that\n" * 30_000
    assert rows("a.py", f"class A:\n    a = 1\n{comments}    def f(self): pass\ndef g(): pass") == (
        "A 1-30003| A.f 3-30003|g 30004-30004"
    )


@pytest.mark.parametrize(
    ("path", "source"), [("a.go", "a\n) func {"), ("a.json", "[1\n2]"), ("a.yaml", "a: 1\n b: 2"), ("a.toml", "\n[a")]
)
def test_a_parser_that_gave_up_says_where(path, source):
    with pytest.raises(Unparsable, match="at line 2"):
        definitions(language_of(path, b""), source.encode())


@pytest.mark.parametrize("path", SAMPLES)
def test_empty_file(path):
    assert outline(path, "") == []


def test_deep_nesting_keeps_the_outer_definitions():
    found = outline("a.js", "function f() {\n" * 5000 + "}\n" * 5000)
    assert (found[0].first, found[0].last, found[1].name) == (0, 9999, "f.f")


def test_indentation_that_would_crash_the_python_grammar():
    with pytest.raises(Unparsable, match="nested too deeply"):
        outline("a.py", "".join(f'{" " * depth}if f"x":\n' for depth in range(900)))


def test_threads_agree():
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda path: rows(path, SAMPLES[path][0]), [*SAMPLES] * 4))
    assert found == [expected for _, expected in SAMPLES.values()] * 4


def test_macros_that_run_together_get_no_range():
    source = b"class A {\n  ADD_REF(int, a)\n  // About b.\n  ADD_ONE(int, b) // more\n  ADD_ONE(char, c);\n};\n"
    found = definitions(language_of("a.hpp", b""), source)
    assert [(each.name, each.first, each.last) for each in found if each.whole_lines and each.last > each.first] == [
        ("A", 0, 5)
    ]


@pytest.mark.parametrize(
    ("macro", "expected"), [("LIB_EXPORT", "f 2-3"), ("LIB_ODD", "f 3-3!"), ("LIB_BEGIN", "f 3-3")]
)
def test_a_macro_just_above_a_definition_is_not_left_to_the_next(macro, expected):
    assert rows("a.c", f"int a;\n{macro}\nint f(void) {{ return 1; }}\n") == expected
