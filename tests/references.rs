//! A search by symbol, in every language, with the parser linked natively.
//!
//! A line of a sample that ends in a comment such as `= call` is expected as a certain use of that kind, and one
//! with `= call?` as an uncertain one. No other line may be given.

use repo_reader_core::Host;
use repo_reader_source::MemorySource;
use serde_json::{Value, json};

fn files(files: &[(&str, &str)]) -> MemorySource {
    files.iter().fold(MemorySource::default(), |source, (path, text)| source.with_file(path, text))
}

fn search_text(source: &MemorySource, request: &Value) -> String {
    let host = Host { source, running_short: &|| false };
    let text = repo_reader_core::call(host, "search_repository", request.to_string().as_bytes(), &[]).text;
    assert!(text.len() as u64 <= request["max_bytes"].as_u64().unwrap_or(30_000), "{text}");
    text
}

fn search(source: &MemorySource, request: Value) -> Value {
    serde_json::from_str(&search_text(source, &request)).unwrap()
}

fn uses(answer: &Value) -> Vec<String> {
    let files = answer["files"].as_array().unwrap_or_else(|| panic!("{answer}"));
    let matches =
        files.iter().flat_map(|file| file["matches"].as_array().unwrap().iter().map(move |each| (file, each)));
    let line = |(file, each): (&Value, &Value)| {
        let doubt = if each["certain"] == true { "" } else { "?" };
        format!("{}:{} {}{doubt}", file["path"].as_str().unwrap(), each["line"], each["use"].as_str().unwrap())
    };
    matches.map(line).collect()
}

#[track_caller]
fn check(symbol: &str, sample: &[(&str, &str)]) -> Value {
    let marked = sample.iter().flat_map(|(path, text)| {
        (1..).zip(text.lines()).filter_map(move |(number, line)| {
            let (_, kind) = line.rsplit_once("// = ").or_else(|| line.rsplit_once("# = "))?;
            Some(format!("{path}:{number} {kind}"))
        })
    });
    let answer = search(&files(sample), json!({ "symbol": symbol }));
    let (mut expected, mut found) = (Vec::from_iter(marked), uses(&answer));
    expected.sort();
    found.sort();
    assert_eq!(found, expected, "{answer}");
    answer
}

const PYTHON: &[(&str, &str)] = &[
    (
        "shop/cart.py",
        "\
class Cart:
    def add(self, item):
        '''add an item'''
    def add_all(self, items):
        self.add(items[0])  # = call
class Tally:
    def add(self): pass
    def more(self): self.add()
def make() -> 'Cart': pass
",
    ),
    (
        "shop/till.py",
        "\
from .cart import Cart as Basket, Tally, make
class Gift(Basket):
    def add(self, item):  # = definition
        super().add(item)  # = call
def ring(basket: Basket, tally: Tally, other):
    basket.add(1)  # = call
    tally.add()
    other.add(1)  # = call?
    add = make().add  # = other
    add(add=1)
",
    ),
    ("tests/test_cart.py", "import shop.cart\nshop.cart.Cart().add(1)  # = call\n"),
    ("a/unsure.py", "def f(x): x.add()  # = call?\n"),
    ("README.md", "Call add.\n"),
];

#[test]
fn python() {
    let answer = check("Cart.add", PYTHON);
    assert_eq!(
        answer["definitions"],
        json!([{ "path": "shop/cart.py", "symbol": "Cart.add", "line_start": 2, "line_end": 3 }])
    );
    assert_eq!(answer["left_out"], json!({ "comments_and_strings": 1, "other_definitions": 6 }));
    assert_eq!(answer["notes"], json!(["Files in other languages hold the word too: README.md."]));
    let paths = Vec::from_iter(answer["files"].as_array().unwrap().iter().map(|file| &file["path"]));
    assert_eq!(json!(paths), json!(["shop/cart.py", "shop/till.py", "tests/test_cart.py", "a/unsure.py"]));
    let first = json!({ "line": 5, "text": "        self.add(items[0])  # = call", "symbol": "Cart.add_all", "use": "call", "certain": true });
    assert_eq!(answer["files"][0]["matches"][0], first);
}

#[test]
fn a_name_is_followed_through_imports_under_other_names() {
    check(
        "paths.join",
        &[
            ("lib/paths.py", "def join(): pass\n"),
            ("lib/words.py", "def join(): pass\njoin()\n"),
            ("lib/compat.py", "from lib.paths import join as glue  # = import\n"),
            ("app.py", "from lib.compat import glue  # = import\nglue()  # = call\n"),
            ("other.py", "import os\nfrom lib.words import join\nos.path.join()\njoin()\n"),
        ],
    );
    check(
        "parse",
        &[
            ("src/parse.js", "export default function parse() {}\n"),
            ("src/index.js", "export { default as read } from './parse.js'; // = import\n"),
            (
                "src/a.js",
                "import load from './parse'; // = import\nimport other from './b';\nload(); // = call\nother();\n",
            ),
            ("src/b.js", "import { read } from '.'; // = import\nread(); // = call\n"),
        ],
    );
    check(
        "save",
        &[
            ("store.js", "function save() {}\nmodule.exports = { save }; // = other\n"),
            ("a.js", "const { save: keep } = require('./store'); // = import\nkeep(); // = call\n"),
            ("b.js", "const store = require('./store');\nstore.save(); // = call\n"),
        ],
    );
}

#[test]
fn a_default_import_is_followed_among_many_and_by_dots() {
    let others: String = (0..100).map(|index| format!("import m{index} from './m{index}';\n")).collect();
    check(
        "parse",
        &[
            ("src/index.js", "export default function parse() {}\n"),
            ("src/a.js", &format!("{others}import load from '.'; // = import\nload(m1); // = call\n")),
            ("test/b.js", "import read from '../src/index.js'; // = import\nread(); // = call\n"),
            ("test/c.js", "import shop from 'shop'; // = import\nshop(); // = call\n"),
            ("package.json", r#"{ "name": "shop" }"#),
        ],
    );
}

#[test]
fn a_module_that_lacks_the_name_passes_it_on() {
    check(
        "begin",
        &[
            ("src/core/batch.ts", "export function begin() {}\n"),
            ("src/internal.ts", "export * from './core/batch'\n"),
            (
                "src/api/run.ts",
                "import { begin } from '../internal' // = import\nbegin() // = call\nrun({ begin: 1 })\n",
            ),
        ],
    );
}

#[test]
fn a_python_type_in_quotes_is_a_use() {
    check(
        "Cart",
        &[(
            "cart.py",
            "class Cart: pass\ndef f(a: 'Cart'): pass  # = other\nMaybe = t.Optional['Cart']  # = other?\nprint('A Cart')\n",
        )],
    );
}

#[test]
fn types_with_one_unread_base_are_siblings() {
    check(
        "Cart.size",
        &[
            ("Cart.java", "class Cart extends Base { int size() {} }\n"),
            ("Tally.java", "class Tally extends Base { int size; int size() { size = 1; } }\n"),
            ("Gift.java", "class Gift extends Wrapped {\n  int size() {} // = definition?\n}\n"),
            ("Base.java", "class Base {}\n"),
            ("Wrapped.java", "class Wrapped extends Cart {}\n"),
        ],
    );
    check(
        "Cart.Item",
        &[
            ("Cart.java", "class Cart { class Item {} }\n"),
            ("Till.java", "class Till {\n  Cart.@Nullable Item item; // = other\n}\n"),
        ],
    );
}

#[test]
fn a_library_reaches_only_methods_that_implement_or_extend_its_types() {
    let text = "\
use std::path::Path;
struct Cart;
struct Tally;
impl Cart { fn new() {} }
impl Tally { fn new() {} }
impl Ord for Cart {}
impl Eq for Tally {}
trait Hidden { fn hide(&self); }
fn f(path: &Path) {
    Path::new(); Vec::new(); Tally::new();
    Cart::new(); //1
    path.hide(); //2
}
";
    check("Cart::new", &[("src/lib.rs", &text.replace("//1", "// = call"))]);
    check("Hidden::hide", &[("src/lib.rs", &text.replace("//2", "// = call?"))]);
    check(
        "hide",
        &[
            ("a.kt", "import java.io.File\nfun File.hide() {}\n"),
            ("b.kt", "import java.io.File\nfun f(file: File) {\n  file.hide() // = call?\n}\n"),
        ],
    );
}

#[test]
fn wildcards_are_searched_past_imports_circles_and_private_namesakes() {
    check(
        "begin",
        &[
            ("src/all.ts", "export * from './a'\nexport * from './begin'\n"),
            ("src/a.ts", "import { begin } from './all' // = import\n"),
            ("src/begin.ts", "export const begin = function begin() {}\n"),
        ],
    );
    check(
        "b::begin",
        &[
            ("src/lib.rs", "pub use a::*;\npub use b::*;\nfn f() { begin() } // = call?\n"),
            ("src/a.rs", "use super::*;\nfn begin() {}\n"),
            ("src/b.rs", "use super::*;\npub fn begin() {}\n"),
        ],
    );
    check(
        "util.trim",
        &[
            ("src/util.ts", "export function trim() {}\n"),
            ("src/view/shared.ts", "export * from '../util'\n"),
            ("src/view/a.ts", "function trim() {}\n"),
            ("src/view/b.ts", "import { trim } from './shared' // = import?\n"),
        ],
    );
}

#[test]
fn a_name_that_may_be_either_of_two_things_is_not_left_out() {
    let types = "class Cart:\n    def add(self): pass\nclass Tally:\n    def add(self): pass\n";
    let text = "\
from shop import *
def f(is_small):
    box = Cart()
    if is_small:
        box = Tally()
        box.add()
    box.add()  # = call?
    box = Cart()
    box.add()  # = call
class Till:
    def small(self): self.box = Tally()
    def large(self): self.box = Cart()
    def ring(self): self.box.add()  # = call?
";
    check("Cart.add", &[("shop.py", types), ("till.py", text)]);
    let text = "class Cart { add() {} }\nclass Tally { add() {} }\nfunction f() {\n  let box = new Tally()\n  box = new Cart()\n  box.add() // = call?\n}\n";
    check("Cart.add", &[("shop.js", text)]);
    check(
        "windows::open",
        &[
            ("src/unix.rs", "pub fn open() {}\n"),
            ("src/windows.rs", "pub fn open() {}\n"),
            (
                "src/lib.rs",
                "#[cfg(unix)]\nuse unix::open;\n#[cfg(windows)]\nuse windows::open; // = import\nfn f() { open() } // = call?\n",
            ),
        ],
    );
    check(
        "fast.sum",
        &[
            ("fast.py", "def sum(): pass\n"),
            (
                "a.py",
                "try:\n    from fast import sum  # = import\nexcept ImportError:\n    def sum(): pass  # = definition?\nsum()  # = call?\n",
            ),
        ],
    );
}

#[test]
fn a_variable_hides_a_name_only_where_it_is_bound() {
    let text = "\
def items(): pass
class Shelf:
    items = items  # = other?
def f():
    return [items for items in items()]  # = call
def g():
    return [key for key, items in items()]  # = call
";
    check("items", &[("a.py", text)]);
    let text = "\
fn helper() {}
fn f() {
    if let Some(helper) = given {
        helper();
    } else {
        helper(); // = call
    }
    let Some(helper) = given else { return helper() }; // = call
    helper();
}
";
    check("helper", &[("src/lib.rs", text)]);
}

#[test]
fn a_go_method_hides_that_of_an_embedded_struct() {
    let text = "\
package web
type Group struct{}
func (g *Group) Use() {}
type Engine struct{ Group }
func (e *Engine) Use() {
\te.Group.Use() // = call
}
func f(e *Engine) { e.Use() }
";
    check("Group.Use", &[("web.go", text)]);
}

#[test]
fn a_function_that_is_named_twice_is_no_use_of_itself() {
    check("trim", &[("a.js", "exports.trim = function trim() {}\n"), ("b.js", "require('./a').trim() // = call\n")]);
    check("send", &[("a.js", "var res = {}\nres.send = function send() {}\nres.send() // = call\n")]);
}

#[test]
fn typescript_and_vue() {
    check(
        "Cart.add",
        &[
            ("src/cart.ts", "export class Cart {\n  add() {}\n}\nexport class Tally {\n  add() {}\n}\n"),
            ("src/index.ts", "export * from './cart'\n"),
            (
                "src/till.ts",
                "\
import { Cart, Tally } from './index'
class Till {
  constructor(private cart: Cart, private tally: Tally) {}
  ring(carts: Cart[], some) {
    this.cart.add() // = call
    this.tally.add()
    for (const each of carts) each?.add() // = call
    const text = `add ${new Cart().add()}` // = call
    some.add() // = call?
  }
}
",
            ),
            ("src/View.vue", "<template>\n<b @click=\"cart.add()\"/> // = call?\n</template>\n"),
        ],
    );
}

#[test]
fn rust() {
    check(
        "Cart::add",
        &[
            (
                "src/cart.rs",
                "pub struct Cart { add: u8 }\nimpl Cart {\n    pub fn new() -> Option<Self> {}\n    pub fn add(&self) { self.add; }\n}\n",
            ),
            ("src/more.rs", "use crate::cart::Cart;\nimpl Cart {\n    fn twice(&self) { self.add() } // = call\n}\n"),
            (
                "src/till.rs",
                "\
use crate::{cart::{self, Cart}};
struct Tally;
impl Tally { fn add(&self) {} }
fn ring(tally: &Tally, shared: Arc<Cart>) {
    let cart = cart::Cart::new().unwrap();
    assert!(cart.add()); // = call
    shared.add(); // = call
    tally.add();
    items.map(Cart::add); // = other
    items.map(|each| each.add()); // = call?
    check!(cart, add = 1); // = other?
}
",
            ),
        ],
    );
}

#[test]
fn go() {
    check(
        "Cart.Add",
        &[
            (
                "cart/cart.go",
                "package cart\ntype Cart struct{}\nfunc New() (*Cart, error) {}\nfunc (c *Cart) Add() {}\n",
            ),
            ("cart/more.go", "package cart\nfunc (c Cart) Twice() {\n\tc.Add() // = call\n}\n"),
            (
                "main.go",
                "\
package main
import basket \"example.org/shop/cart\"
type Tally struct{}
func (t Tally) Add() {}
type Gift struct{ *basket.Cart }
type Adder interface{ Add() } // = definition?
func ring(tally Tally, gift Gift, adder Adder) {
\tcart, _ := basket.New()
\tcart.Add() // = call
\tgift.Add() // = call
\ttally.Add()
\tadder.Add() // = call?
}
",
            ),
        ],
    );
}

#[test]
fn java() {
    check(
        "Cart.size",
        &[
            (
                "shop/Cart.java",
                "package shop;\npublic class Cart {\n  int size;\n  int size() { return size; }\n  int twice() { return size(); } // = call\n}\n",
            ),
            (
                "till/Till.java",
                "\
package till;
import java.util.List;
import shop.Cart;
class Till extends Cart {
  int size() { return 0; } // = definition
  void ring(List<Cart> carts, Cart cart) {
    for (var each : carts) each.size(); // = call
    run(Cart::size); // = other
    find().size(); // = call?
  }
}
",
            ),
        ],
    );
}

#[test]
fn c_and_cpp() {
    check(
        "net.send_all",
        &[
            ("net.h", "int send_all(void); // = definition\n#define FLUSH() send_all() // = call?\n"),
            ("net.c", "int send_all(void) { return 0; }\n"),
            ("a.c", "int main(void) {\n  return send_all(); // = call\n}\nint f(int send_all) { return send_all; }\n"),
            ("b.c", "static int send_all(void) { return 1; }\nint g(void) { return send_all(); }\n"),
        ],
    );
    check(
        "Cart::add",
        &[
            (
                "cart.h",
                "namespace shop {\nclass Cart {\n  void add(); // = definition\n};\nstruct Tally { void add() {} };\n}\n",
            ),
            ("cart.cc", "namespace shop {\nvoid Cart::add() {}\nvoid Cart::twice() {\n  add(); // = call\n}\n}\n"),
            (
                "till.cc",
                "void ring(shop::Cart* cart, shop::Tally& tally) {\n  cart->add(); // = call\n  tally.add();\n}\n",
            ),
        ],
    );
}

#[test]
fn csharp() {
    check(
        "Cart.Add",
        &[
            (
                "Cart.cs",
                "namespace Shop;\nclass Cart {\n  public void Add() {}\n}\nclass Tally {\n  public void Add() {}\n}\n",
            ),
            (
                "Till.cs",
                "using Shop;\nclass Till {\n  void Ring(Tally tally) {\n    var cart = new Cart();\n    cart.Add(); // = call\n    tally.Add();\n  }\n}\n",
            ),
        ],
    );
}

#[test]
fn kotlin() {
    check(
        "Cart.add",
        &[
            ("Cart.kt", "package shop\nclass Cart {\n  fun add() {}\n}\nclass Tally {\n  fun add() {}\n}\n"),
            (
                "Till.kt",
                "package till\nimport shop.Cart\nimport shop.Tally\nfun ring(tally: Tally) {\n  val cart = Cart()\n  cart.add() // = call\n  tally.add()\n}\n",
            ),
        ],
    );
}

#[test]
fn swift() {
    check(
        "Cart.add",
        &[
            ("Cart.swift", "class Cart {\n  func add() {}\n}\nstruct Tally {\n  func add() {}\n}\n"),
            (
                "Till.swift",
                "extension Cart {\n  func twice() {\n    add() // = call\n  }\n}\nfunc ring(cart: Cart, tally: Tally) {\n  cart.add() // = call\n  tally.add()\n}\n",
            ),
        ],
    );
}

#[test]
fn php() {
    check(
        "Cart::add",
        &[
            (
                "Cart.php",
                "<?php\nnamespace Shop;\nclass Cart {\n  function add() {}\n  function twice() { $this->add(); } // = call\n}\nclass Tally {\n  function add() {}\n}\n",
            ),
            (
                "Till.php",
                "<?php\nuse Shop\\Cart as Basket;\nfunction ring(Basket $cart, \\Shop\\Tally $tally, $add) {\n  $cart->add(); // = call\n  $tally->add($add);\n}\n",
            ),
        ],
    );
}

#[test]
fn ruby() {
    check(
        "Cart#empty?",
        &[
            (
                "cart.rb",
                "module Shop\n  class Cart\n    def empty?; end\n    def full?\n      !empty? # = call\n    end\n  end\nend\nclass Tally\n  def empty?; end\nend\n",
            ),
            (
                "till.rb",
                "def ring(some)\n  cart = Shop::Cart.new\n  cart.empty? # = call\n  Tally.new.empty?\n  some.empty? # = call?\n  some.send(:empty?) # = other?\nend\n",
            ),
        ],
    );
}

#[test]
fn bash() {
    check(
        "build",
        &[
            ("lib.sh", "build() {\n  echo 'build it'\n}\n"),
            ("run.sh", "# build first\nbuild all # = call\nout=\"$(build docs)\" # = call\n"),
        ],
    );
}

#[test]
fn the_request_narrows_the_uses_and_not_the_definitions() {
    let source = files(PYTHON);
    let narrowed = |fields: Value| {
        let mut request = json!({ "symbol": "Cart.add" });
        request.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        search(&source, request)
    };
    assert_eq!(uses(&narrowed(json!({ "path": "tests" }))), ["tests/test_cart.py:2 call"]);
    assert_eq!(uses(&narrowed(json!({ "glob": "unsure.*" }))), ["a/unsure.py:1 call?"]);
    assert_eq!(uses(&narrowed(json!({ "use": "definition" }))), ["shop/till.py:3 definition"]);
    assert_eq!(narrowed(json!({ "output": "files" }))["files"][1], json!({ "path": "shop/till.py", "match_count": 5 }));
    let in_context = narrowed(json!({ "context_lines": 1 }));
    assert_eq!(in_context["files"][0]["matches"][0]["after"], json!(["class Tally:"]));
    assert!(
        search(&source, json!({ "symbol": "add" }))["notes"][0]
            .as_str()
            .unwrap()
            .starts_with("The name fits 3 definitions")
    );
    assert_eq!(search(&source, json!({ "symbol": "Cart.ad" }))["error"]["code"], "no_match");
    assert_eq!(search(&source, json!({ "symbol": "::" }))["error"]["code"], "invalid_request");
}

#[test]
fn pages_join_to_the_whole_answer() {
    let source = files(PYTHON);
    let whole = uses(&search(&source, json!({ "symbol": "Cart.add" })));
    for mut request in
        [json!({ "symbol": "Cart.add", "max_results": 3 }), json!({ "symbol": "Cart.add", "max_bytes": 600 })]
    {
        let mut joined = Vec::new();
        while {
            let page = search(&source, request.clone());
            joined.extend(uses(&page));
            request["cursor"] = page["next_cursor"].clone();
            page["truncated"] == true
        } {}
        assert_eq!(joined, whole);
    }
}

#[test]
fn an_excluded_file_plays_no_part() {
    let visible = [("a.py", "def f(): pass\nf()\n"), (".aiignore", "secret*\n")];
    let hidden = [("secret.py", "from a import f as g\n# f\ndef f(): pass\n"), ("secret.md", "f\n")];
    let request = json!({ "symbol": "f" });
    assert_eq!(search_text(&files(&[visible, hidden].concat()), &request), search_text(&files(&visible), &request));
}

#[test]
fn circles_and_great_numbers_end() {
    let circles = [
        ("a.py", "from b import f, A\nclass B(A):\n    x = y\n    y = x\n    def g(self): self.x.f(); f()\n"),
        ("b.py", "from a import *\nfrom a import f as f, B\nclass A(B): pass\nclass C:\n    def f(self): pass\n"),
    ];
    assert_eq!(search(&files(&circles), json!({ "symbol": "C.f" }))["definitions"][0]["path"], "b.py");

    // Past a size, files keep only the bindings that their own mentions need.
    let padding: String = (0..500).map(|index| format!("def other{index}() -> a.b.c: pass\n")).collect();
    let user =
        format!("from lib import Cart\n{padding}class Till:\n    cart: Cart\n    def ring(self): self.cart.add()\n");
    let lib = files(&[("lib.py", "class Cart:\n    def add(self): pass\n")]);
    let many = (0..60).fold(lib, |source, index| source.with_file(&format!("a{index}.py"), &user));
    let found = uses(&search(&many, json!({ "symbol": "Cart.add" })));
    assert!(found.len() == 60 && found.iter().all(|each| each.ends_with(":504 call")), "{found:?}");
}
