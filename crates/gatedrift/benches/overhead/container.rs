//! What a container adds to a fenced campaign, once it has started.

use std::fs;

use camino::Utf8Path;
use gatedrift_archive::HostName;
use gatedrift_run::mock::{MockModel, Script, Step};

use crate::fences;
use crate::meter::medians;
use crate::table::ratio_row;

/// Instant trials show the cost of files and processes, and Claude Code's that of the link too.
pub(crate) fn campaigns(dir: &Utf8Path) {
    let repository = Utf8Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap();
    let store = repository.join("target/container");
    let claude = repository.join("target/tools/hosts/node_modules/.bin/claude");
    if !store.join("recipe").exists() || !claude.exists() || fences(dir).len() == 1 {
        return println!(
            "| In a container | not measured: it needs the fence and `just tools` | | | | |"
        );
    }
    let steps = [Step::shell("cat STORY.md REVIEW.md"), Step::say("done")];
    let model = MockModel::start(Script::default().on("Wrap it up.", steps)).unwrap();
    let url = model.base_url(HostName::Claude);
    let matrix = format!(
        "scenarios = ['scenario.toml']\ncontainer.image = 'localhost/node:22-bookworm-slim'\n\
         [[tier]]\nname = 'instant'\nhost = 'command'\ncommand = ['./instant']\n\
         [[tier]]\nname = 'claude'\nhost = 'claude'\nprogram = '{claude}'\nbase_url = '{url}'\n"
    );
    fs::write(dir.join("container.toml"), matrix).unwrap();

    for (tier, trials, work) in
        [("instant", 200, "200 trials"), ("claude", 20, "20 trials of Claude Code")]
    {
        // The time of a campaign of two trials is the start.
        let runs = [("container", trials + 2), ("container", 2), ("on", trials + 2), ("on", 2)];
        let scripts = runs.map(|(fence, trials)| {
            format!(
                "export CONTAINERS_CONF='{store}/containers.conf' PATH=$PATH:/usr/sbin\n\
                 export CONTAINERS_STORAGE_CONF='{store}/storage.conf' GATEDRIFT_ENGINE=podman\n\
                 exec \"$GATEDRIFT\" run container.toml --tier {tier} --trials {trials} -j2 \
                 --fence {fence} 2>progress.log"
            )
        });
        let costs = medians(dir, 5, scripts.each_ref().map(String::as_str));
        let [inside, its_start, outside, our_start] = costs.map(|cost| cost.wall);
        let work = format!(
            "{work} in a container, beyond its start of {:.1} s; fenced",
            its_start - our_start
        );
        ratio_row(&work, [inside - its_start, outside - our_start], "s", 1.1);
    }
}
