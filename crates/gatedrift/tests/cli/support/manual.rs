//! Reading and running the manual's examples.

use std::fs;
use std::process::Command;

use camino::Utf8Path;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use super::{Outcome, Project};

/// The fenced blocks of a page, as their languages and texts.
pub(crate) fn blocks(page: &Utf8Path) -> Vec<(String, String)> {
    let (mut blocks, mut is_inside) = (Vec::<(String, String)>::new(), false);
    for event in Parser::new(&fs::read_to_string(page).unwrap()) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                blocks.push((language.to_string(), String::new()));
                is_inside = true;
            }
            Event::Text(text) if is_inside => blocks.last_mut().unwrap().1 += &text,
            Event::End(TagEnd::CodeBlock) => is_inside = false,
            _ => {}
        }
    }
    blocks
}

impl Project {
    /// Runs a bash script in which `gatedrift` is the binary under test.
    pub(crate) fn shell(&self, script: &str) -> Outcome {
        let gatedrift = self.command(&[]);
        let mut shell = Command::new("/bin/bash");
        shell
            .env_clear()
            .envs(gatedrift.get_envs().filter_map(|(name, value)| Some((name, value?))));
        shell.env("GATEDRIFT", gatedrift.get_program()).current_dir(&self.dir);
        Outcome::of(
            shell.args(["-c", &format!("gatedrift() {{ \"$GATEDRIFT\" \"$@\"; }}\n{script}")]),
        )
    }
}
