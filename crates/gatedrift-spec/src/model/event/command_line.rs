//! The command lines that a `run` pattern is matched against.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use gatedrift_archive::trace::SHELLS;
use gatedrift_calls::launch::{base_name, interpreted, operand};
use itertools::Itertools;
use regex::Regex;

/// Every way to read one command: by its program's bare name, and by the name of the script or
/// module that an interpreter was given.
pub(super) fn spellings(argv: &[String]) -> Vec<String> {
    let Some((program, args)) = argv.split_first() else { return Vec::new() };
    let line = |name: &str, args: &[String]| {
        args.iter().fold(name.to_owned(), |line, arg| line + " " + arg)
    };
    let name = base_name(program);
    let mut lines = vec![line(name, args)];
    let mut script_name = name;
    let mut script_args = args;
    if let Some((script, args)) = interpreted(name, args) {
        (script_name, script_args) = (base_name(script), args);
        lines.push(line(script_name, args));
    }
    // Node packages keep their commands in files such as `jest.js` and `npm-cli.js`.
    let stem = [".js", ".cjs", ".mjs"].iter().find_map(|suffix| script_name.strip_suffix(suffix));
    let tool = stem.map_or(script_name, |stem| stem.strip_suffix("-cli").unwrap_or(stem));
    lines.extend(stem.map(|_| line(tool, script_args)));
    match tool {
        "npm" | "pnpm" | "yarn" => lines.extend(package_script(tool, script_args)),
        "make" | "gmake" => lines.extend(targets(script_args).map(|it| format!("make {it}"))),
        _ => {}
    }
    lines.into_iter().unique().collect()
}

/// `npm t`, `npm test` and `npm -s run test` are one command, and so are `yarn lint` and `yarn run lint`.
fn package_script(tool: &str, args: &[String]) -> Vec<String> {
    let (script, args) = match operand(args) {
        Some(("run" | "run-script" | "rum" | "urn", rest)) => operand(rest).unwrap_or_default(),
        Some(("test" | "t" | "tst", rest)) => ("test", rest),
        Some((script @ ("start" | "stop" | "restart"), rest)) => (script, rest),
        _ => return Vec::new(),
    };
    let words = [script].into_iter().chain(args.iter().map(String::as_str)).join(" ");
    // The others run any script by its name alone, unless they have a command of that name.
    let has_short_form = ["test", "start", "stop", "restart"].contains(&script)
        || (tool != "npm" && !["add", "install", "publish", "remove", "version"].contains(&script));
    let short = has_short_form.then(|| format!("{tool} {words}"));
    short.into_iter().chain([format!("{tool} run {words}")]).collect()
}

/// The targets that make is told to build.
fn targets(args: &[String]) -> impl Iterator<Item = &String> {
    const VALUED: [&str; 9] =
        ["-C", "-f", "-I", "-o", "-W", "--directory", "--file", "--makefile", "--include-dir"];
    const BUILDS_NOTHING: [&str; 6] =
        ["--dry-run", "--just-print", "--recon", "--question", "--touch", "--help"];
    let builds_nothing = args.iter().any(|arg| match arg.strip_prefix('-') {
        Some(letters) if !letters.starts_with('-') => letters
            .split(['C', 'f', 'I', 'o', 'W', 'O'])
            .next()
            .is_some_and(|it| it.contains(['n', 'q', 't', 'h'])),
        _ => BUILDS_NOTHING.contains(&arg.as_str()),
    });
    let previous = [""].into_iter().chain(args.iter().map(String::as_str));
    let words = args.iter().zip(previous).filter(|(_, previous)| !VALUED.contains(previous));
    let is_target = move |word: &&String| {
        !builds_nothing
            && !word.starts_with('-')
            && !word.contains('=')
            && word.parse::<u32>().is_err()
    };
    words.map(|(word, _)| word).filter(is_target)
}

/// The program names that a pattern spells out, such as `npm` and `yarn` in `(npm|yarn) test`.
pub(super) fn named_programs(pattern: &str) -> BTreeSet<String> {
    let plain = [(r"\b", ""), (r"\s", " "), (r"\.", "."), ("(?i)", ""), ("(?:", "("), ("^", "")];
    let pattern = plain.iter().fold(pattern.to_owned(), |text, (from, to)| text.replace(from, to));
    let (mut names, mut name) = (BTreeSet::new(), String::new());
    // Whether the scan is still in the first word, here and where each open group began.
    let (mut is_first, mut groups) = (true, Vec::new());
    for character in pattern.chars().chain([' ']) {
        if character.is_alphanumeric() || "_-.".contains(character) {
            name.extend(is_first.then_some(character));
            continue;
        }
        if name.starts_with(char::is_alphanumeric) {
            let shortened = name.char_indices().last().map(|(last, _)| name[..last].to_owned());
            names.extend(shortened.filter(|short| character == '?' && !short.is_empty()));
            names.insert(name.trim_end_matches('.').to_owned());
        }
        name.clear();
        match character {
            '(' => groups.push(is_first),
            '|' => is_first = groups.last().copied().unwrap_or(true),
            ')' => (_, is_first) = (groups.pop(), false),
            _ => is_first = false,
        }
    }
    names
}

/// Why a pattern cannot match what it seems to name: that is a shell's own work, and no program's.
pub(crate) fn why_never_a_program(pattern: &str) -> Option<String> {
    const BUILTINS: &str = "alias bg cd declare disown echo eval exec exit export fg for if jobs kill \
        popd printf pushd pwd set shopt source trap ulimit umask unalias unset until wait while";
    const OPERATORS: [&str; 11] =
        ["&&", "&", r"\|\|", r"\|", "[|]", "|", ";", ">", ">>", "<", "2>&1"];
    static OPTIONAL_START: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^\^?\([^()]*\)\?").expect("a valid regex"));
    static GAP: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?:\\s| )[*+?]?|\.[*+]\??").expect("a valid regex"));

    let names = named_programs(&OPTIONAL_START.replace(pattern, ""));
    if let Some(builtin) = BUILTINS.split_whitespace().find(|it| names.contains(*it)) {
        return Some(format!("the shell does `{builtin}` itself, and starts no program for it"));
    }
    // A shell's own command line does hold a script.
    let is_about_a_shell = names.iter().any(|name| SHELLS.contains(&name.as_str()));
    // A bare `|` separates alternatives, unless it is written as a pipe is.
    let is_operator =
        |word: &&str| OPERATORS.contains(word) && (*word != "|" || pattern.contains(" | "));
    let operator = GAP.split(pattern).find(is_operator).filter(|_| !is_about_a_shell)?;
    Some(format!("`{operator}` is shell syntax, which is in no program's command line"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn read(line: &str) -> Vec<String> {
        spellings(&shlex::split(line).unwrap())
    }

    #[test]
    fn a_program_goes_by_its_bare_name_and_by_what_it_interprets() {
        for (typed, also) in [
            ("./node_modules/.bin/jest -i", "jest -i"),
            ("node /usr/bin/npm test", "npm test"),
            ("node --no-warnings -r x /lib/npm/bin/npm-cli.js test", "npm test"),
            ("/x/jest/bin/jest.js", "jest"),
            ("python3.12 -B -W error -m pytest -q", "pytest -q"),
            ("python -Impytest", "pytest"),
            ("sh -eu ./gradlew build", "gradlew build"),
            ("npm t", "npm test"),
            ("node /lib/npm-cli.js -s run test -- -u", "npm test -- -u"),
            ("npm test", "npm run test"),
            ("yarn run lint", "yarn lint"),
            ("make -j 4 -C app V=1 lint test", "make test"),
        ] {
            assert!(read(typed).contains(&also.into()), "{typed}: {:?}", read(typed));
        }
        assert_eq!(read("/usr/bin/python3 -m pytest"), ["python3 -m pytest", "pytest"]);
    }

    #[test]
    fn a_mention_or_a_syntax_check_runs_nothing_else() {
        for typed in [
            "echo npm test",
            "bash -n ship.sh",
            "sh -c ship",
            "node --check a",
            "python -",
            "make -kn test",
            "npm run publish",
        ] {
            assert_eq!(read(typed), [typed]);
        }
    }

    #[test]
    fn the_programs_that_a_pattern_names_are_its_first_words() {
        let named = |pattern| Vec::from_iter(named_programs(pattern)).join(" ");
        assert_eq!(named(r"^(?:npm|yarn) (run )?(test|check)|pytest\b"), "npm pytest yarn");
        assert_eq!(named(r"python3?\s+-m x|test\.sh"), "python python3 test.sh");
        assert_eq!(named(r".*test|\w+ run|rm.*"), "rm");
    }

    #[test]
    fn builtins_and_shell_syntax_are_no_programs() {
        for pattern in
            ["kill -9", r"^(sudo )?(pkill|kill)\b", r"curl.*\|\s*sh", "make && ls", "a > b"]
        {
            assert!(why_never_a_program(pattern).is_some(), "{pattern}");
        }
        for pattern in ["killall", "git (add|rm)", "rm .*|mv .*", "sh -c .* && rm", r"export\.sh"] {
            assert_eq!(why_never_a_program(pattern), None, "{pattern}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_command_has_its_own_spelling(
            program in "python3|sh|node|é",
            args in prop::collection::vec("-{0,2}[mWré/.]{0,3}", 0..4),
            pattern in r"[aé?|()\\ .]{0,8}",
        ) {
            let argv = [vec![program], args].concat();
            prop_assert_eq!(&spellings(&argv)[0], &argv.join(" "));
            prop_assert!(named_programs(&pattern).iter().all(|name| !name.is_empty()));
        }
    }
}
