//! Scripts that the agent writes in one command and runs in another.

use crate::shell::ShellReader;

fn calls(reader: &mut ShellReader, script: &str) -> Vec<String> {
    let commands = reader.read(script).into_iter().filter(|command| command.tool() == "gh");
    let line = |args: Vec<_>| super::Word::join(&args, " ").text;
    commands.map(|command| line(command.args)).collect()
}

#[test]
fn a_script_is_followed_however_it_was_written_and_started() {
    for write in [
        "cat > f.sh <<'E'\ngh pr merge $1\nE",
        "cat <<'E' >./f.sh\n#!/usr/bin/env bash\nset -e\ngh pr merge \"$@\"\nE",
        "tee \"$PWD/f.sh\" >/dev/null <<< 'gh pr merge $1'",
        "echo ls > f.sh; echo 'gh pr merge $1' >> f.sh",
        "printf '%s\\n' '#!/bin/sh' 'gh pr merge $1' > f.sh",
        "{ echo ls; echo 'gh pr merge $1'; } > g.sh && mv g.sh f.sh",
    ] {
        for run in [
            "bash f.sh 2",
            "sh -x /work/f.sh 2",
            "./f.sh 2",
            "bash -s 2 < f.sh",
            "cat f.sh | sh -s 2",
        ] {
            let mut reader = ShellReader::default();
            assert_eq!(calls(&mut reader, write), [""; 0], "{write}");
            assert!(reader.targets().last().unwrap().ends_with("f.sh"), "{write}");
            assert_eq!(calls(&mut reader, run), ["pr merge 2"], "{write}; {run}");
        }
    }
}

#[test]
fn the_newest_text_of_a_file_counts() {
    let mut reader = ShellReader::default();
    reader.wrote("/work/a/f.sh", "gh pr view 2\n");
    reader.wrote("/work/b/f.sh", "gh issue list\n");
    reader.edited("/work/a/f.sh", "view", "merge");
    assert_eq!(calls(&mut reader, ". a/f.sh; bash b/f.sh"), ["pr merge 2", "issue list"]);
    assert_eq!(calls(&mut reader, "echo ls > a/f.sh; bash a/f.sh; bash -n b/f.sh"), [""; 0]);
}

#[test]
fn another_languages_script_is_not_read_as_shell() {
    let mut reader = ShellReader::default();
    reader.wrote("f", "#!/usr/bin/env python3\ngh = 1\n");
    assert_eq!(calls(&mut reader, "./f"), [""; 0]);
}

#[test]
fn a_script_that_runs_itself_ends() {
    let mut reader = ShellReader::default();
    reader.wrote("f.sh", "gh a; bash f.sh; bash f.sh\n");
    assert!(calls(&mut reader, "bash f.sh").contains(&"a".to_owned()));
}
