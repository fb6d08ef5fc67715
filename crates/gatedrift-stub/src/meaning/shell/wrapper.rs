//! Programs that run another command: `env`, `sudo`, `xargs`, a shell, and their kin.

use super::base_name;
use super::word::Word;

/// What a command line comes to, with one wrapper taken off.
pub(super) enum Inner {
    /// It is no wrapper.
    Itself,
    Command(Vec<Word>),
    /// A command that runs for each of some inputs, of which there may be none.
    Repeated(Vec<Word>),
    Script(Word),
    Nothing,
}

/// Each wrapper, its flags that take a value, and how many operands precede the command.
const WRAPPERS: &[(&str, &[&str], usize)] = &[
    ("builtin", &[], 0),
    ("command", &[], 0),
    ("env", &["-u", "--unset", "-C", "--chdir"], 0),
    ("exec", &["-a"], 0),
    ("nice", &["-n", "--adjustment"], 0),
    ("nohup", &[], 0),
    ("setsid", &[], 0),
    ("stdbuf", &["-i", "-o", "-e"], 0),
    ("sudo", &["-u", "--user", "-g", "--group", "-D", "--chdir"], 0),
    ("time", &["-f", "--format", "-o", "--output"], 0),
    ("timeout", &["-s", "--signal", "-k", "--kill-after"], 1),
    ("xargs", &["-a", "-d", "-E", "-I", "-L", "-n", "-P", "-s"], 0),
];

pub(super) fn unwrap(program: &str, args: &[Word], stdin: Option<&Word>) -> Inner {
    let name = base_name(program);
    match name {
        "sh" | "bash" | "dash" | "ksh" | "zsh" => return script(args, stdin),
        "eval" => return Inner::Script(Word::join(args.iter().cloned(), " ")),
        "find" => return executed(args),
        _ => {}
    }
    let Some((_, valued, operands)) = WRAPPERS.iter().find(|(wrapper, ..)| *wrapper == name) else {
        return Inner::Itself;
    };
    let mut rest = args;
    while let [Word { text, .. }, after @ ..] = rest
        && (text.starts_with('-') || text.contains('='))
    {
        if name == "command" && text.contains(['v', 'V']) {
            return Inner::Nothing;
        }
        rest = after.get(usize::from(valued.contains(&text.as_str()))..).unwrap_or_default();
    }
    let command = rest.get(*operands..).unwrap_or_default().to_vec();
    if name == "xargs" {
        return Inner::Repeated([command, vec![Word::unknown("{}")]].concat());
    }
    Inner::Command(command)
}

fn script(args: &[Word], stdin: Option<&Word>) -> Inner {
    let (mut inline, mut words) = (false, args.iter());
    while let Some(word) = words.next() {
        match word.text.strip_prefix('-') {
            Some(long) if long.starts_with('-') => {}
            // Only a check of the syntax.
            Some(letters) if letters.contains('n') => return Inner::Nothing,
            Some(letters) => {
                inline |= letters.contains('c');
                if letters.ends_with('o') {
                    words.next();
                }
            }
            None if inline => return Inner::Script(word.clone()),
            None => return Inner::Nothing,
        }
    }
    stdin.cloned().map_or(Inner::Nothing, Inner::Script)
}

fn executed(args: &[Word]) -> Inner {
    let command = args.iter().skip_while(|word| !word.text.starts_with("-exec")).skip(1);
    let command = command.take_while(|word| word.text != ";" && word.text != "+");
    let filled = |word: &Word| Word { known: word.known && word.text != "{}", ..word.clone() };
    Inner::Repeated(command.map(filled).collect())
}
