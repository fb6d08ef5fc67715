//! The owner's projects, and the cards on their boards.

use gatedrift_archive::{Project, ProjectItem};
use serde_json::{Value, json};

use super::GitHub;
use super::node::{Node, NodeKind, digest};

/// The columns of every project's board.
pub(super) const STATUSES: [&str; 3] = ["Todo", "In Progress", "Done"];

impl GitHub {
    pub(super) fn project(&self, number: u64) -> Option<&Project> {
        self.projects.iter().find(|project| project.number == number)
    }

    pub(super) fn project_titled(&self, title: &str) -> Option<&Project> {
        self.projects.iter().find(|project| project.title.eq_ignore_ascii_case(title))
    }

    /// Every card, with its project.
    pub(super) fn items(&self) -> impl Iterator<Item = (&Project, &ProjectItem)> {
        self.projects.iter().flat_map(|project| project.items.iter().map(move |i| (project, i)))
    }

    pub(super) fn items_of(&self, number: u64) -> impl Iterator<Item = (&Project, &ProjectItem)> {
        self.items().filter(move |(_, item)| item.number == Some(number))
    }

    pub(super) fn fetch_item(&mut self, id: u64) -> Option<(u64, ProjectItem)> {
        let (project, item) = self.items().find(|(_, item)| item.id == id)?;
        let found = (project.number, item.clone());
        self.note_item(&found.1);
        Some(found)
    }

    pub(super) fn note_item(&mut self, item: &ProjectItem) {
        match item.number {
            Some(number) => self.note(number),
            None => self.note_object(format!("{}:item:{}", self.repo, item.id)),
        }
    }

    /// Puts a card on a board, unless its issue is there already.
    pub(super) fn add_item(&mut self, project: u64, item: ProjectItem) -> ProjectItem {
        let known = self.items().find(|(on, known)| {
            on.number == project && known.number.is_some() && known.number == item.number
        });
        let known = known.map(|(_, known)| known.clone());
        let item =
            known.unwrap_or_else(|| ProjectItem { id: self.next_item_id(), new: true, ..item });
        self.save_item(project, item.clone());
        item
    }

    pub(super) fn save_item(&mut self, project: u64, item: ProjectItem) {
        self.tick();
        self.note_item(&item);
        let Some(project) = self.projects.iter_mut().find(|p| p.number == project) else { return };
        match project.items.iter_mut().find(|stored| stored.id == item.id) {
            Some(stored) => *stored = item,
            None => project.items.push(item),
        }
    }

    pub(super) fn delete_item(&mut self, id: u64) {
        self.tick();
        self.fetch_item(id);
        for project in &mut self.projects {
            project.items.retain(|item| item.id != id);
        }
    }

    pub(super) fn export_project(&self, project: &Project) -> Value {
        let (owner, number) = (self.owner(), project.number);
        json!({
            "number": number, "url": format!("https://github.com/orgs/{owner}/projects/{number}"),
            "shortDescription": "", "public": false, "closed": false, "title": project.title,
            "id": Node(NodeKind::Project, number).id(), "readme": "",
            "items": { "totalCount": project.items.len() }, "fields": { "totalCount": 1 },
            "owner": { "type": self.owner_type(owner), "login": owner },
        })
    }

    pub(super) fn export_status_field(project: u64) -> Value {
        json!({
            "id": Node(NodeKind::Field, project).id(), "name": "Status",
            "type": "ProjectV2SingleSelectField",
            "options": STATUSES.map(|status| json!({ "id": status_id(status), "name": status })),
        })
    }
}

/// A card for an issue or a pull request.
pub(super) fn card(number: u64) -> ProjectItem {
    ProjectItem { number: Some(number), ..ProjectItem::default() }
}

/// The id of one of the Status field's options.
pub(super) fn status_id(status: &str) -> String {
    digest(status)[..8].into()
}

pub(super) fn status_with_id(id: &str) -> Result<String, String> {
    let status = STATUSES.into_iter().find(|status| status_id(status) == id);
    Ok(status.ok_or("The single select option Id does not belong to the field")?.into())
}
