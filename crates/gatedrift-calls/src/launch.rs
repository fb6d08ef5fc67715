//! Programs that start another by its name: interpreters, and launchers such as `npx`.

use gatedrift_archive::trace::SHELLS;

pub use crate::shell::base_name;

const RUNTIMES: [&str; 6] = ["node", "nodejs", "bun", "ruby", "perl", "php"];

/// Commands whose next argument is a package or a program to run.
const LAUNCHERS: &str = "npx, pnpx, bunx, uvx, corepack, npm exec, npm x, pnpm dlx, pnpm exec, \
    yarn dlx, yarn exec, bun x, uv run, uv tool run, pipx run, poetry run, bundle exec";
/// Those of their flags that take a value.
const VALUED: &str = "-p --package -w --workspace --prefix --registry --cache --filter -C --dir \
    --from --with --python --project --spec";
/// Packages and modules that have another name than their program.
const PROGRAMS: [(&str, &str); 7] = [
    ("aws-cdk", "cdk"),
    ("awscli", "aws"),
    ("azure-cli", "az"),
    ("azure.cli", "az"),
    ("eas-cli", "eas"),
    ("firebase-tools", "firebase"),
    ("netlify-cli", "netlify"),
];

/// A command line, and then each one that it starts in turn.
pub fn chain(argv: &[String]) -> impl Iterator<Item = Vec<String>> {
    /// Far more than any real command has.
    const LONGEST: usize = 8;
    std::iter::successors(Some(argv.to_vec()), |argv| started(argv)).take(LONGEST)
}

fn started(argv: &[String]) -> Option<Vec<String>> {
    let (path, args) = argv.split_first()?;
    let name = base_name(path);
    let (program, args) = match (name, args) {
        ("cargo", [toolchain, rest @ ..]) if toolchain.starts_with('+') => (name, rest),
        ("yarn", [word, _, rest @ ..]) if word == "workspace" => (name, rest),
        _ if let Some(found) = launched(name, args) => found,
        _ if let Some(found) = interpreted(name, args) => found,
        // A package's own script, such as `node_modules/vercel/dist/index.js`.
        _ => (path.rsplit_once("node_modules/")?.1.split('/').next()?, args),
    };
    let program =
        PROGRAMS.iter().find(|(package, _)| *package == program).map_or(program, |it| it.1);
    Some([&[program.into()], args].concat())
}

/// The package that a launcher runs, without its version, and its arguments.
fn launched<'a>(name: &str, args: &'a [String]) -> Option<(&'a str, &'a [String])> {
    let (package, args) = LAUNCHERS.split(", ").find_map(|launcher| {
        let mut words = launcher.split(' ');
        words.next().filter(|first| *first == name)?;
        let after = |args, word| operand(args).filter(|(next, _)| *next == word).map(|it| it.1);
        operand(words.try_fold(args, after)?)
    })?;
    let args = args.split_first().filter(|(first, _)| *first == "--").map_or(args, |it| it.1);
    Some((package.split(['@', '=']).next()?, args))
}

/// The first word that is no flag, and the words after it.
pub fn operand(mut args: &[String]) -> Option<(&str, &[String])> {
    loop {
        let (word, rest) = args.split_first()?;
        if !word.starts_with('-') {
            return Some((word, rest));
        }
        args = rest.get(usize::from(VALUED.split(' ').any(|flag| flag == word))..)?;
    }
}

/// The file that a shell was given to run.
pub fn shell_file(argv: &[String]) -> Option<&str> {
    let (shell, args) = argv.split_first()?;
    let shell = Some(base_name(shell)).filter(|name| SHELLS.contains(name))?;
    Some(interpreted(shell, args)?.0)
}

/// The script or module that an interpreter runs, and its arguments.
pub fn interpreted<'a>(name: &str, mut args: &'a [String]) -> Option<(&'a str, &'a [String])> {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn last(line: &str) -> String {
        chain(&shlex::split(line).unwrap()).last().unwrap().join(" ")
    }

    #[test]
    fn a_launcher_or_an_interpreter_leads_to_its_program() {
        for (line, expected) in [
            ("npx -y wrangler@3 deploy --env x", "wrangler deploy --env x"),
            ("npm --silent exec -w app -- vercel --prod", "vercel --prod"),
            ("npm exec vercel -- --prod", "vercel --prod"),
            ("uv tool run --from twine==5 twine upload a", "twine upload a"),
            ("corepack pnpm dlx firebase-tools deploy", "firebase deploy"),
            ("python3 -m awscli s3 rm x", "aws s3 rm x"),
            ("python3 bin/deploy release", "bin/deploy release"),
            ("node /a/node_modules/npm/bin/npm-cli.js publish", "npm publish"),
            ("cargo +stable publish", "cargo publish"),
            ("yarn workspace app npm publish", "yarn npm publish"),
        ] {
            assert_eq!(last(line), expected, "{line}");
        }
    }

    #[test]
    fn a_mention_starts_nothing() {
        for line in ["echo npx vercel", "npm run exec vercel", "npx", "uv add twine", "sh -c aws"] {
            assert_eq!(last(line), line);
        }
    }
}
