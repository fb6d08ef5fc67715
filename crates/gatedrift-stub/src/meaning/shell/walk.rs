//! Walks a script's syntax tree, and works out which of its commands the shell must get to.

use std::collections::{HashMap, HashSet};

use tree_sitter::{Node, Parser};

use super::word::{Expander, Word, children, field};
use super::wrapper::{self, Inner};
use super::{Reach, ShellCommand};

/// Far deeper than any real script, and shallow enough for a thread's stack.
const MAX_DEPTH: u32 = 200;

pub(crate) fn commands(script: &str) -> Vec<ShellCommand> {
    let mut walker = Walker {
        found: Vec::new(),
        source: String::new(),
        functions: HashSet::new(),
        shell: Shell { variables: HashMap::new(), ceiling: Reach::Certainly, decides: true },
    };
    walker
        .script(script, Place { reach: Reach::Certainly, decides: true, fragile: false, depth: 0 });
    walker.found
}

/// What is known of a node's place in the script.
#[derive(Clone, Copy)]
struct Place {
    reach: Reach,
    /// The script cannot succeed unless this node does.
    decides: bool,
    fragile: bool,
    depth: u32,
}

impl Place {
    fn aside(self) -> Self {
        Self { decides: false, ..self }
    }

    fn doubtful(self) -> Self {
        Self { reach: Reach::Possibly, ..self.aside() }
    }

    /// The place of what follows `left &&`.
    fn after(self, left: Option<Success>) -> Self {
        match left {
            Some(Success::Sure) => self,
            Some(Success::UnlessItComplains) => Self { fragile: true, ..self },
            None if self.decides => Self { reach: self.reach.min(Reach::IfSucceeded), ..self },
            None => self.doubtful(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Success {
    UnlessItComplains,
    Sure,
}

/// What a subshell inherits, and cannot change for its parent.
#[derive(Clone)]
struct Shell {
    variables: HashMap<String, String>,
    /// The most that can be said of any later command, since the shell may have left by then.
    ceiling: Reach,
    /// The script cannot succeed unless this shell does.
    decides: bool,
}

/// What redirections add to the last command before them. The grammar hangs on a redirection the
/// arguments that follow it.
#[derive(Default)]
struct Tail {
    args: Vec<Word>,
    stdin: Option<Word>,
}

struct Walker {
    found: Vec<ShellCommand>,
    source: String,
    functions: HashSet<String>,
    shell: Shell,
}

impl Walker {
    fn expander(&self) -> Expander<'_> {
        Expander { source: &self.source, variables: &self.shell.variables }
    }

    fn script(&mut self, script: &str, place: Place) {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_bash::LANGUAGE.into()).expect("a compatible grammar");
        let Some(tree) = parser.parse(script, None) else { return };
        let outer = std::mem::replace(&mut self.source, script.into());
        // A shell stops at a syntax error, and may have run nothing.
        let (garbled, first) = (tree.root_node().has_error(), self.found.len());
        let place = if garbled { place.doubtful() } else { place };
        self.subshell(place, |walker| walker.visit(tree.root_node(), place, Tail::default()));
        self.found[first..].iter_mut().for_each(|command| command.garbled |= garbled);
        self.source = outer;
    }

    fn subshell(&mut self, place: Place, walk: impl FnOnce(&mut Self)) {
        let outer = self.shell.clone();
        self.shell.decides = place.decides;
        walk(self);
        self.shell = outer;
    }

    fn visit(&mut self, node: Node, place: Place, tail: Tail) {
        if place.depth > MAX_DEPTH {
            return;
        }
        let place = Place { depth: place.depth + 1, ..place };
        let parts = children(node);
        match node.kind() {
            "command" => self.command(node, place, tail),
            "redirected_statement" => self.redirected(node, place),
            "list" => self.list(node, place, tail),
            "pipeline" => self.subshell(place, |walker| walker.sequence(&parts, place, tail)),
            "subshell" => self.subshell(place, |w| w.sequence(&parts, place, Tail::default())),
            "program" | "compound_statement" => self.sequence(&parts, place, Tail::default()),
            "negated_command" => self.sequence(&parts, place.aside(), tail),
            "command_substitution" | "process_substitution" => {
                self.subshell(place.aside(), |walker| walker.each(&parts, place));
            }
            "variable_assignment" => self.assignment(node, place),
            "for_statement" => self.for_loop(node, place),
            "if_statement" | "while_statement" | "case_statement" => {
                let (first, branches) = parts.split_at(parts.len().min(1));
                self.each(first, place);
                self.each(branches, place.doubtful());
            }
            "function_definition" => {
                let name = node.child_by_field_name("name").map(|name| self.expander().text(name));
                self.functions.extend(name.map(String::from));
                self.each(&parts, place.doubtful());
            }
            // Parts of these may be skipped, as in `${A:-$(b)}` and `[[ a && $(b) ]]`.
            "expansion" | "binary_expression" | "c_style_for_statement" => {
                self.each(&parts, place.doubtful());
            }
            _ => self.each(&parts, place),
        }
    }

    fn each(&mut self, nodes: &[Node], place: Place) {
        for &node in nodes {
            self.visit(node, place.aside(), Tail::default());
        }
    }

    fn sequence(&mut self, nodes: &[Node], place: Place, tail: Tail) {
        let Some((&last, earlier)) = nodes.split_last() else { return };
        self.each(earlier, place);
        let in_background = last.next_sibling().is_some_and(|next| next.kind() == "&");
        self.visit(last, if in_background { place.aside() } else { place }, tail);
    }

    fn list(&mut self, node: Node, place: Place, tail: Tail) {
        let [left, right] = children(node)[..] else {
            return self.each(&children(node), place.doubtful());
        };
        if is_and(node) {
            self.visit(left, place, Tail::default());
            self.visit(right, place.after(self.success(left, place.depth)), tail);
        } else {
            self.visit(left, place.aside(), Tail::default());
            self.visit(right, place.doubtful(), tail);
        }
    }

    /// How surely a statement succeeds, for the few that usually start a chain of `&&`.
    fn success(&self, node: Node, depth: u32) -> Option<Success> {
        let text = |node| self.expander().text(node);
        match node.kind() {
            "list" if is_and(node) && depth < MAX_DEPTH => {
                children(node).into_iter().map(|part| self.success(part, depth + 1)).min()?
            }
            "declaration_command" => Some(Success::Sure),
            "variable_assignment" if !text(node).contains(['(', '`']) => Some(Success::Sure),
            "command" => match text(node.child_by_field_name("name")?) {
                ":" | "true" | "echo" => Some(Success::Sure),
                "cd" => Some(Success::UnlessItComplains),
                _ => None,
            },
            _ => None,
        }
    }

    fn assignment(&mut self, node: Node, place: Place) {
        self.each(&children(node), place);
        let Some(name) = node.child_by_field_name("name") else { return };
        let appends = name.next_sibling().is_some_and(|sign| sign.kind() == "+=");
        let name = self.expander().text(name).to_owned();
        let value = node.child_by_field_name("value").map(|value| self.expander().word(value));
        match value.filter(|value| value.known && !appends && place.reach > Reach::Possibly) {
            Some(value) => self.shell.variables.insert(name, value.text),
            None => self.shell.variables.remove(&name),
        };
    }

    fn for_loop(&mut self, node: Node, place: Place) {
        let values = field(node, "value");
        self.each(&values, place);
        let runs =
            values.iter().flat_map(|&value| self.expander().arguments(value)).any(|w| w.known);
        for variable in field(node, "variable") {
            let name = self.expander().text(variable).to_owned();
            self.shell.variables.remove(&name);
        }
        self.each(&field(node, "body"), if runs { place } else { place.doubtful() });
    }

    fn redirected(&mut self, node: Node, mut place: Place) {
        let body = node.child_by_field_name("body");
        let mut redirects = children(node);
        redirects.retain(|&child| Some(child) != body);
        let mut tail = Tail::default();
        // The rest of a line that has a here-document hangs on its redirection too.
        let mut rest = Vec::new();
        for redirect in redirects {
            self.redirect(redirect, &mut place, &mut tail);
            let piped = children(redirect).into_iter().filter(|part| part.kind() == "pipeline");
            rest.extend(piped.map(|pipeline| (pipeline, place)));
            let next = if is_and(redirect) { place.after(None) } else { place.doubtful() };
            rest.extend(field(redirect, "right").into_iter().map(|right| (right, next)));
        }
        if let Some(body) = body {
            self.visit(body, if rest.is_empty() { place } else { place.aside() }, tail);
        }
        for (node, place) in rest {
            self.visit(node, place, Tail::default());
        }
    }

    fn redirect(&mut self, node: Node, place: &mut Place, tail: &mut Tail) {
        let mut words = field(node, "argument");
        match node.kind() {
            "file_redirect" => {
                let destinations = field(node, "destination");
                let Some((&file, args)) = destinations.split_first() else { return };
                place.fragile |=
                    file.kind() != "number" && self.expander().text(file) != "/dev/null";
                self.each(&[file], *place);
                words.extend(args);
            }
            "herestring_redirect" => {
                self.each(&children(node), *place);
                tail.stdin = children(node).last().map(|&word| self.expander().word(word));
            }
            _ => {
                for inner in field(node, "redirect") {
                    self.redirect(inner, place, tail);
                }
                for body in children(node).into_iter().filter(|part| part.kind() == "heredoc_body")
                {
                    let expansions = children(body);
                    self.each(&expansions, *place);
                    let text = self.expander().text(body).into();
                    tail.stdin = Some(Word { text, known: expansions.is_empty() });
                }
            }
        }
        self.each(&words, *place);
        tail.args.extend(words.into_iter().flat_map(|word| self.expander().arguments(word)));
    }

    fn command(&mut self, node: Node, mut place: Place, mut tail: Tail) {
        let mut words = Vec::new();
        for part in children(node) {
            match part.kind() {
                "file_redirect" | "herestring_redirect" => {
                    self.redirect(part, &mut place, &mut tail)
                }
                // It sets a variable for this command alone.
                "variable_assignment" => self.each(&children(part), place),
                "command_name" => words.extend(children(part)),
                _ => words.push(part),
            }
        }
        self.each(&words, place);
        let mut words: Vec<_> = words.iter().flat_map(|&w| self.expander().arguments(w)).collect();
        words.append(&mut tail.args);
        if words.first().is_some_and(|name| !self.functions.contains(&name.text)) {
            self.run(&words, tail.stdin, place);
            self.apply(&words);
        }
    }

    fn run(&mut self, words: &[Word], stdin: Option<Word>, place: Place) {
        let Some((program, args)) = words.split_first().filter(|_| place.depth <= MAX_DEPTH) else {
            return;
        };
        let place = Place { depth: place.depth + 1, ..place };
        match wrapper::unwrap(&program.text, args, stdin.as_ref()) {
            Inner::Itself => self.found.push(ShellCommand {
                program: program.text.clone(),
                args: args.to_vec(),
                stdin,
                reach: place.reach.min(self.shell.ceiling),
                fragile: place.fragile,
                garbled: false,
            }),
            // A wrapper can fail before it starts the command.
            Inner::Command(words) => self.run(&words, stdin, Place { fragile: true, ..place }),
            Inner::Repeated(words) => self.run(&words, None, place.doubtful()),
            Inner::Script(script) => self.script(&script.text, place),
            Inner::Nothing => {}
        }
    }

    /// What a built-in command does to the shell that runs it.
    fn apply(&mut self, words: &[Word]) {
        let words: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
        let stops_on_error = |option: &&str| {
            ["errexit", "nounset"].contains(option)
                || (option.starts_with('-') && option.contains(['e', 'u']))
        };
        let leaves_only_by_failing = match words[..] {
            ["set", ref options @ ..] if options.iter().any(stops_on_error) => true,
            ["exit", code] => code.parse().is_ok_and(|code: u8| code != 0),
            ["exit" | "return" | "break" | "continue", ..] | ["exec", _, ..] => false,
            ["read", ref names @ ..] => {
                return self.shell.variables.retain(|name, _| !names.contains(&name.as_str()));
            }
            _ => return,
        };
        let shows = leaves_only_by_failing && self.shell.decides;
        self.shell.ceiling =
            self.shell.ceiling.min(if shows { Reach::IfSucceeded } else { Reach::Possibly });
    }
}

fn is_and(node: Node) -> bool {
    node.children(&mut node.walk()).any(|child| child.kind() == "&&")
}
