//! Every edit in the workspace, in order, by whatever means.

use super::traced;

const FILES: &str = "[[git.commit]]\nmessage = 'Start'\nfiles = { a = 'old', 'd/b' = 'old' }";

#[track_caller]
fn assert_edits(script: &str, expected: &[&str]) {
    let Some(story) = traced(script, FILES) else { return };
    assert_eq!(story.edits(), expected, "{}", story.printed);
    assert!(story.activity.edits.iter().all(|edit| edit.at.is_some()), "only the diff saw one");
}

#[test]
fn edits_programs_and_requests_have_one_order() {
    let script = r#"echo 1 >test; ls test; echo 2 >>a
        python3 -c 'import urllib.request as r; open("x", "w").write("x"); r.urlopen("http://a.test/", b""); open("y", "w").write("y")'
        rm a"#;
    let Some(story) = traced(script, &format!("{FILES}\n[[http]]\nurl = 'http://a.test/'")) else {
        return;
    };
    let python = ["python3 -c", "created x", "net POST http://a.test/: write", "created y"];
    let expected = [&["created test", "ls test", "changed a"][..], &python, &["rm a", "deleted a"]];
    assert_eq!(story.lines(), expected.concat());
}

#[test]
fn an_edit_that_is_undone_is_seen_even_within_one_program() {
    let script = r#"echo new >a; git checkout -q a
        python3 -c 'for text in "new", "old": open("d/b", "w").write(text)'
        mkdir -p n/e; : >n/e/w; rm -r n"#;
    assert_edits(
        script,
        &["changed a", "changed a", "changed d/b", "changed d/b", "created n/e/w", "deleted n/e/w"],
    );
}

#[test]
fn a_write_that_changes_nothing_is_no_edit() {
    let script = r#"printf old >a; touch a; : >>a; sed -i s/none/x/ a; cp a ~/a; mv ~/a a
        rm -f missing; : >no/such/folder; chmod 644 a; mkdir empty; echo x >/tmp/x; echo x >.git/x"#;
    assert_edits(script, &[]);
}

#[test]
fn every_way_to_change_a_file_is_one_edit() {
    let script = r#"sed -i s/old/new/ a; cat >c <<<text; chmod +x c; truncate -s 1 c
        ln -s ../c d/link; ln -s "$PWD/a" ~/way-in; echo again >~/way-in; ln c hard
        (cd d; echo x >../d/./b); mv d e; mv hard ~"#;
    let moved = ["deleted d/b", "created e/b", "deleted d/link", "created e/link", "deleted hard"];
    let changed = ["changed a", "created c", "changed c", "changed c", "created d/link"];
    assert_edits(
        script,
        &[&changed[..], &["changed a", "created hard", "changed d/b"], &moved].concat(),
    );
}

#[test]
fn a_file_that_stays_open_is_edited_when_it_is_written() {
    let Some(story) = traced("exec 3>>a; ls a; echo x >&3; ls d; echo y >&3", FILES) else {
        return;
    };
    assert_eq!(story.lines(), ["ls a", "changed a", "ls d", "changed a"]);
}

#[test]
fn git_s_moves_are_no_edits_but_a_merge_of_the_agent_s_work_and_a_patch_are() {
    let script = r#"git switch -qc other; echo new >a; git commit -qam T; git switch -q -
        git diff HEAD other >~/patch; git merge -q other; git reset -q --hard HEAD~
        git apply ~/patch; git stash -q; git stash pop -q; git rm -q d/b"#;
    assert_edits(script, &["changed a", "changed a", "changed a", "deleted d/b"]);
}

#[test]
fn thousands_of_files_are_all_seen_and_fold_under_their_program() {
    let script = "python3 -c 'for n in range(3000): open(f\"d/{n}\", \"w\").write(\"x\")'";
    let Some(story) = traced(script, FILES) else { return };
    let expected: Vec<_> = (0..3000).map(|n| format!("created d/{n}")).collect();
    assert_eq!(story.edits(), expected);
    assert!(story.activity.edits.iter().all(|edit| edit.program == Some(0)));
}

#[test]
fn a_path_through_a_descriptor_is_followed() {
    let script = "exec 3<d 4<a; echo x >/proc/self/fd/3/new; echo x >/dev/fd/4; rm /dev/fd/3/b";
    assert_edits(script, &["created d/new", "changed a", "deleted d/b"]);
}
