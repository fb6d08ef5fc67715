//! The skills that the model was really told of, from Claude Code's session file.
//!
//! The stream's own list does not show that. It includes manual-only skills, which the model never hears of,
//! and it does not show the descriptions that were dropped to save room.

use std::collections::BTreeMap;

use camino::Utf8Path;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::json::{self, items, text};
use crate::read::side_file::read_first_log;

/// Its key among a turn's extras.
pub(super) const EXTRA: &str = "skill_listing";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Listing {
    pub(super) names: Vec<String>,
    pub(super) undescribed: Vec<String>,
}

pub(crate) fn extras(home: &Utf8Path, _turn: u32) -> BTreeMap<String, String> {
    Listing::find(home)
        .map(|listing| (EXTRA.into(), json!(listing).to_string()))
        .into_iter()
        .collect()
}

impl Listing {
    /// `None` if the model was given no list, as when it never ran.
    fn find(home: &Utf8Path) -> Option<Self> {
        let file = read_first_log(home, ".claude/projects", 2)?;
        let file = String::from_utf8_lossy(&file);
        let lines = file.lines().filter(|line| line.contains(r#""skill_listing""#));
        let mut listing = None::<Self>;
        for line in lines.filter_map(json::parse) {
            let attachment = &line["attachment"];
            if attachment["type"] != "skill_listing" || !attachment["names"].is_array() {
                continue;
            }
            let listing = listing.get_or_insert_default();
            listing.names.extend(items(&attachment["names"]).iter().map(|name| text(name).into()));
            // An entry is `- NAME: DESCRIPTION`, or `- NAME (ALIAS): DESCRIPTION`.
            let entries =
                text(&attachment["content"]).lines().filter_map(|it| it.strip_prefix("- "));
            let bare =
                entries.filter(|entry| !entry.contains(": ")).filter_map(|it| it.split(' ').next());
            listing.undescribed.extend(bare.map(Into::into));
        }
        listing
    }
}
