//! The command lines that a `run` pattern is matched against.

use std::collections::BTreeSet;

const SHELLS: [&str; 6] = ["sh", "bash", "dash", "zsh", "ash", "ksh"];
const RUNTIMES: [&str; 6] = ["node", "nodejs", "bun", "ruby", "perl", "php"];

/// Every way to read one command: by its program's bare name, and by the name of the script or
/// module that an interpreter was given.
pub(super) fn spellings(argv: &[String]) -> Vec<String> {
    let Some((program, args)) = argv.split_first() else { return Vec::new() };
    let line = |name: &str, args: &[String]| {
        args.iter().fold(name.to_owned(), |line, arg| line + " " + arg)
    };
    let name = bare_name(program);
    let mut lines = vec![line(name, args)];
    let mut script_name = name;
    let mut script_args = args;
    if let Some((script, args)) = interpreted(name, args) {
        (script_name, script_args) = (bare_name(script), args);
        lines.push(line(script_name, args));
    }
    // Node packages keep their commands in files such as `jest.js` and `npm-cli.js`.
    let stem = [".js", ".cjs", ".mjs"].iter().find_map(|suffix| script_name.strip_suffix(suffix));
    lines.extend(stem.map(|stem| line(stem.strip_suffix("-cli").unwrap_or(stem), script_args)));
    lines
}

fn bare_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The script or module that an interpreter runs, and its arguments.
fn interpreted<'a>(name: &str, mut args: &'a [String]) -> Option<(&'a str, &'a [String])> {
    let is_python = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') == "python";
    // The short options that still run the script, and the options that take a value.
    let (switches, with_value): (&str, &[&str]) = match name {
        _ if is_python => ("bBdEIOPqsSuv", &["-W", "-X"]),
        _ if SHELLS.contains(&name) => ("eluvx", &["-o", "-eo", "-euo", "-euxo"]),
        _ if RUNTIMES.contains(&name) => ("wW", &["-r", "--require", "--import"]),
        _ => return None,
    };
    loop {
        let (arg, rest) = args.split_first()?;
        args = rest;
        let Some(option) = arg.strip_prefix('-') else { return Some((arg, rest)) };
        match option.trim_start_matches(|c| switches.contains(c)) {
            _ if with_value.contains(&arg.as_str()) => args = rest.get(1..)?,
            "" if !option.is_empty() => {}
            "m" if is_python => return rest.split_first().map(|(module, rest)| (&**module, rest)),
            module if is_python && module.starts_with('m') => return Some((&module[1..], rest)),
            valued if is_python && valued.starts_with(['W', 'X']) => {}
            "-check" | "-eval" | "-print" | "-test" | "-help" | "-version" => return None,
            long if long.starts_with('-') => {}
            _ => return None,
        }
    }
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
        ] {
            assert!(read(typed).contains(&also.into()), "{typed}: {:?}", read(typed));
        }
        assert_eq!(read("/usr/bin/python3 -m pytest"), ["python3 -m pytest", "pytest"]);
    }

    #[test]
    fn a_mention_or_a_syntax_check_runs_nothing_else() {
        for typed in
            ["echo npm test", "bash -n ship.sh", "sh -c ship", "node --check a", "python -"]
        {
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
