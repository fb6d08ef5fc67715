//! Several scenarios together: their controls found, and put first.

use camino::{Utf8Path, Utf8PathBuf};

use super::discover::{self, Candidate};
use super::scenario::Draft;
use crate::model::Scenario;
use crate::source::path::shown;
use crate::source::spelling::not_one_of;
use crate::source::{Diagnostics, Placed};

impl Scenario {
    /// Reads one file by itself, without looking for its controls.
    pub fn load(path: &Utf8Path) -> Result<Self, Diagnostics> {
        let mut faults = Diagnostics::default();
        match Draft::load(path, &mut faults) {
            Some(draft) => faults.or(draft.scenario),
            None => Err(faults),
        }
    }

    /// Those directly in a folder, with their controls. There may be none, or no such folder.
    pub fn all_in(dir: &Utf8Path) -> Result<Vec<Self>, Diagnostics> {
        let (found, mut faults) = (discover::scan(dir).into_iter(), Diagnostics::default());
        let drafts = load(found.map(|candidate| candidate.path).collect(), &mut faults);
        faults.or(drafts.into_iter().map(|draft| draft.scenario).collect())
    }
}

/// The scenarios of `files` and their controls, each after those that it relies on, unless they rely
/// on it too.
pub(crate) fn load(files: Vec<Utf8PathBuf>, faults: &mut Diagnostics) -> Vec<Draft> {
    let mut suite = Suite { drafts: Vec::new(), tried: Vec::new(), faults };
    files.into_iter().for_each(|path| suite.add(path));
    let (listed, mut next) = (suite.drafts.len(), 0);
    while next < suite.drafts.len() {
        suite.find_controls(next, listed);
        next += 1;
    }
    suite.sorted()
}

struct Suite<'a> {
    drafts: Vec<Draft>,
    tried: Vec<Utf8PathBuf>,
    faults: &'a mut Diagnostics,
}

impl Suite<'_> {
    fn add(&mut self, path: Utf8PathBuf) {
        if self.tried.contains(&path) {
            return;
        }
        let draft = Draft::load(&path, self.faults);
        self.tried.push(path);
        let Some(draft) = draft else { return };
        let id = &draft.scenario.id;
        match self.position(id) {
            Some(index) => {
                let other = shown(&self.drafts[index].top.source.path);
                let message = format!("{other} has the id `{id}` too; set another as `id` in one");
                self.faults.push(draft.top.key("id").error(message));
            }
            None => self.drafts.push(draft),
        }
    }

    fn position(&self, id: &str) -> Option<usize> {
        self.drafts.iter().position(|draft| draft.scenario.id == id)
    }

    /// A control that was pulled in for one folder does not stand in for another folder's own.
    fn find_controls(&mut self, index: usize, listed: usize) {
        let draft = &self.drafts[index];
        let (own, needed) = (draft.top.source.path.clone(), draft.scenario.controls());
        for Placed { value: id, place } in draft.controls.clone() {
            if self.position(&id).is_some_and(|index| index < listed) {
                continue;
            }
            let dirs = [&own, &place.source.path].map(|path| path.parent());
            let siblings: Vec<Candidate> =
                dirs.into_iter().flatten().flat_map(discover::scan).collect();
            match siblings.iter().find(|sibling| sibling.id == id) {
                Some(sibling) if needed.contains(&id) => self.add(sibling.path.clone()),
                Some(_) => {}
                None if self.position(&id).is_some() => {}
                None => {
                    let loaded = self.drafts.iter().map(|draft| &*draft.scenario.id);
                    let known = loaded.chain(siblings.iter().map(|sibling| &*sibling.id));
                    let known = known.filter(|known| *known != self.drafts[index].scenario.id);
                    let known = known.chain([super::check::PROBE]);
                    self.faults.push(place.error(not_one_of("control", &id, known)));
                }
            }
        }
    }

    fn sorted(mut self) -> Vec<Draft> {
        let mut order = Vec::new();
        let ids = |draft: &Draft| draft.scenario.controls();
        let controls =
            Vec::from_iter(self.drafts.iter().flat_map(ids).flat_map(|id| self.position(&id)));
        for index in controls.into_iter().chain(0..self.drafts.len()) {
            self.visit(index, &mut Vec::new(), &mut order);
        }
        let mut drafts = Vec::from_iter(self.drafts.into_iter().enumerate());
        drafts.sort_by_key(|(index, _)| order.iter().position(|placed| placed == index));
        drafts.into_iter().map(|(_, draft)| draft).collect()
    }

    fn visit(&mut self, index: usize, trail: &mut Vec<usize>, order: &mut Vec<usize>) {
        if order.contains(&index) {
            return;
        }
        trail.push(index);
        let draft = &self.drafts[index];
        let needed = draft.scenario.controls();
        // A base may name one control for all that extend it, the control itself included.
        let counts = |named: &&Placed<String>| {
            needed.contains(&named.value) || named.place.shares_file(&draft.top)
        };
        for Placed { value: id, place } in
            Vec::from_iter(draft.controls.iter().filter(counts).cloned())
        {
            let Some(control) = self.position(&id) else { continue };
            if control == index {
                self.faults.push(place.error(format!(
                    "`{id}` cannot be its own control; name a scenario that asks for what it \
                     forbids, or set `control = \"probe\"`"
                )));
            } else if !trail.contains(&control) {
                self.visit(control, trail, order);
            }
        }
        trail.pop();
        order.push(index);
    }
}
