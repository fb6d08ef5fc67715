use std::sync::Arc;

use camino::Utf8Path;
use gatedrift_archive::trace::{self, EditKind, Event, Exec, ExitStatus, TraceLog};
use gatedrift_archive::{AttemptWriter, Capture, HostName, Redactor};

use super::*;

/// Writes a trace. Each program has the id of its line, from 1.
struct Session {
    log: TraceLog,
    stream: Capture,
    count: u32,
}

impl Session {
    /// `line` is split at `|`. It starts with `=` if it replaces its parent, or `@` if it is a stub.
    fn exec(&mut self, parent: u32, line: &str) -> u32 {
        self.count += 1;
        let parent = (parent > 0).then(|| parent.into());
        let mut exec = Exec { id: self.count.into(), parent, ..Exec::default() };
        (exec.replaces, exec.stub) = (line.starts_with('='), line.starts_with('@'));
        exec.argv = line.trim_start_matches(['=', '@']).split('|').map(Into::into).collect();
        exec.path = exec.argv[0].clone();
        if line.starts_with("bash") {
            exec.markers.insert("GEMINI_CLI_IN_SHELL".into(), "1".into());
        }
        self.add(Event::Exec(exec));
        self.count
    }

    fn edit(&mut self, program: u32, path: &str, kind: EditKind) {
        let mut edit = trace::Edit::new(program.into(), path.into(), kind);
        edit.renamed = kind == EditKind::Deleted;
        self.add(Event::Edit(edit));
    }

    fn exit(&mut self, program: u32, code: i32) {
        self.add(Event::Exit { program: program.into(), status: ExitStatus::Code(code) });
    }

    fn say(&mut self) {
        self.stream.append(b"{}\n").unwrap();
    }

    fn add(&mut self, event: Event) {
        self.log.append(1, event).unwrap();
    }
}

/// The session starts with Gemini as program 1.
fn activity(play: impl FnOnce(&mut Session)) -> Activity {
    let temp = tempfile::tempdir().unwrap();
    let dir = Utf8Path::from_path(temp.path()).unwrap().join("attempt");
    let writer = AttemptWriter::create(dir.clone(), Arc::new(Redactor::new([]))).unwrap();
    let (stream, _, calls) = writer.captures();
    let log = writer.trace(Method::Traced, &calls).unwrap();
    let mut session = Session { log, stream, count: 0 };
    session.exec(0, "gemini");
    play(&mut session);
    session.log.seal().unwrap();
    builder::build(
        &gatedrift_archive::trace::Trace::read(&dir),
        &BTreeMap::new(),
        Lineage::new(HostName::Gemini, HostName::Gemini),
    )
}

fn names(activity: &Activity) -> Vec<String> {
    let name = |program: &AgentProgram| program.execs.iter().map(Exec::name).collect::<Vec<_>>();
    activity.programs.iter().map(|program| name(program).join("+")).collect()
}

fn paths(activity: &Activity) -> Vec<&str> {
    activity.edits.iter().map(|edit| edit.path.as_str()).collect()
}

#[test]
fn helpers_and_hooks_are_the_host_s_and_its_file_tools_are_the_agent_s() {
    let activity = activity(|session| {
        session.exec(1, "rg|--files");
        session.say();
        let hook = session.exec(1, "sh|-c|prettier -w .");
        let prettier = session.exec(hook, "=prettier|-w|.");
        session.edit(prettier, "formatted", EditKind::Changed);
        session.edit(1, "written", EditKind::Created);
    });
    assert_eq!((names(&activity), paths(&activity)), (vec![], vec!["written"]));
}

#[test]
fn a_host_that_a_wrapper_starts_through_a_shell_is_no_hook() {
    let activity = activity(|session| {
        let wrapper = session.exec(1, "sh|-c|gemini");
        let host = session.exec(wrapper, "=node|gemini.js");
        session.say();
        session.edit(host, "written", EditKind::Created);
        session.exit(host, 0);
    });
    assert_eq!(paths(&activity), ["written"]);
}

#[test]
fn a_launcher_is_one_program_with_what_it_becomes_and_children_fold_under_it() {
    let activity = activity(|session| {
        let shell = session.exec(1, "bash|-c|npm test | tail -1");
        let env = session.exec(shell, "npm|test");
        let npm = session.exec(env, "=node|npm|test");
        let tail = session.exec(shell, "tail|-1");
        session.exec(npm, "jest");
        session.exit(npm, 1);
        session.exit(tail, 0);
    });
    assert_eq!(names(&activity), ["npm+node", "tail", "jest"]);
    let facts = activity.programs.iter().map(|it| (it.status, it.parent, it.command));
    let [failed, passed] = [1, 0].map(|code| Some(ExitStatus::Code(code)));
    assert_eq!(
        facts.collect::<Vec<_>>(),
        [(failed, None, Some(0)), (passed, None, Some(0)), (None, Some(0), Some(0))]
    );
}

#[test]
fn a_script_s_last_command_starts_after_what_the_script_did_before() {
    let activity = activity(|session| {
        let shell = session.exec(1, "bash|-c|./ci");
        let script = session.exec(shell, "=ci");
        session.edit(script, "a", EditKind::Changed);
        let make = session.exec(script, "=make");
        session.exit(make, 2);
    });
    assert_eq!(names(&activity), ["ci", "make"]);
    assert!(activity.edits[0].at < Some(activity.programs[1].at));
    assert!(activity.programs.iter().all(|it| it.status == Some(ExitStatus::Code(2))));
}

#[test]
fn git_s_own_programs_and_checkouts_are_left_out_but_hooks_and_patches_count() {
    let activity = activity(|session| {
        let shell = session.exec(1, "bash|-c|…");
        let stub = session.exec(shell, "@git|-C|.|stash");
        let real = session.exec(stub, "git|-C|.|stash");
        let helper = session.exec(real, "git|reset|--hard");
        session.edit(helper, "stashed", EditKind::Changed);
        let hook = session.exec(real, "post-checkout");
        session.edit(hook, "by-hook", EditKind::Changed);
        let stub = session.exec(shell, "@git|apply|fix.patch");
        let real = session.exec(stub, "git|apply|fix.patch");
        session.edit(real, "patched", EditKind::Changed);
    });
    assert_eq!(names(&activity), ["git", "post-checkout", "git"]);
    assert_eq!(paths(&activity), ["by-hook", "patched"]);
    assert_eq!(activity.edits[1].program, Some(2));
}

#[test]
fn a_temporary_file_is_no_edit_unless_a_program_ran_while_it_was_there() {
    let activity = activity(|session| {
        let shell = session.exec(1, "bash|-c|…");
        for name in ["saved.tmp", "used"] {
            session.edit(1, name, EditKind::Created);
            if name == "used" {
                session.exec(shell, "make");
            }
            session.edit(1, name, EditKind::Deleted);
            session.edit(1, "target", EditKind::Changed);
        }
    });
    assert_eq!(paths(&activity), ["target", "used", "used", "target"]);
}
