//! What a scenario asks of the stubs: packs, the tracker's seed, replies and faults.

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_calls::{PackSource, Problem, Setup, Stubs};

use super::layers::Layers;
use crate::model::Plugin;
use crate::source::name::is_path;
use crate::source::spelling::not_one_of;
use crate::source::{Diagnostic, Diagnostics, Place, Placed, Source};

pub(super) struct Stubbing {
    pub setup: Setup,
    /// `None` if it has a fault, when every selector would seem to have one too.
    pub stubs: Option<Stubs>,
    pub pack_files: Vec<Utf8PathBuf>,
}

pub(super) fn load(layers: &Layers, plugin: Option<&Plugin>, faults: &mut Diagnostics) -> Stubbing {
    let mut setup = Setup::default();
    let (mut pack_places, mut pack_files, mut whole) = (Vec::new(), Vec::new(), true);
    for Placed { value: name, place } in layers.all("stubs", |file| &file.stubs) {
        match pack(name, &place) {
            Ok(Some(pack)) if !setup.packs.contains(&pack) => {
                pack_files.extend(is_path(name).then(|| place.resolve(name)));
                setup.packs.push(pack);
                pack_places.push(place);
            }
            Ok(_) => {}
            Err(fault) => {
                faults.push(fault);
                whole = false;
            }
        }
    }
    if let Some(tracker) = layers.one("tracker", |file| &file.tracker) {
        let merged = layers.table("tracker").try_into();
        let merged = merged.map_err(|error: toml::de::Error| tracker.place.error(error.message()));
        setup.tracker = faults.note(merged).unwrap_or_default();
    }
    let mut items_place = Vec::new();
    for layer in layers.base_first() {
        for (pack, items) in layer.file.items.iter().flatten() {
            setup.items.entry(pack.clone()).or_default().extend(items.clone());
            items_place = vec![layer.top.key("items")];
        }
    }
    let (mcp_places, reply_places, fault_places);
    (setup.mcp, mcp_places) = apart(layers.all("mcp", |file| &file.mcp));
    (setup.http, _) = apart(layers.overriding("http", |file| &file.http));
    (setup.replies, reply_places) = apart(layers.overriding("reply", |file| &file.reply));
    (setup.faults, fault_places) = apart(layers.overriding("fault", |file| &file.fault));
    plugin.iter().flat_map(|plugin| &plugin.servers).for_each(|it| serve(&mut setup, it));

    // A problem's indices count through the merged lists, not through any one file's.
    let locate = |Problem { key, message }| {
        let places = match key.first().map(String::as_str) {
            Some("stubs") => &pack_places,
            Some("items") => &items_place,
            Some("reply") => &reply_places,
            Some("fault") => &fault_places,
            _ => &mcp_places,
        };
        let index = key.get(1).and_then(|index| index.parse().ok());
        let place = places.get(index.unwrap_or(places.len().saturating_sub(1)));
        place.unwrap_or(&layers.own().top).keys(key.into_iter().skip(2)).error(message)
    };
    let stubs = whole.then(|| faults.note(Stubs::new(&setup).map_err(locate))).flatten();
    Stubbing { setup, stubs, pack_files }
}

/// Serves the pack that stands for one of the plugin's MCP servers, if the scenario has one.
fn serve(setup: &mut Setup, server: &str) {
    let pack = if server == "github" { "gh" } else { server }.to_owned();
    if !setup.mcp.contains(&pack) {
        setup.mcp.push(pack);
        if Stubs::new(setup).is_err() {
            setup.mcp.pop();
        }
    }
}

/// `None` for a tool that is stubbed whether or not it is asked for.
fn pack(name: &str, place: &Place) -> Result<Option<PackSource>, Diagnostic> {
    if is_path(name) {
        return read_pack(&place.file(name)?).map(Some);
    }
    let always_on = Stubs::new(&Setup::default()).map(|stubs| stubs.tools()).unwrap_or_default();
    if always_on.iter().any(|tool| tool.name == name) {
        return Ok(None);
    }
    PackSource::builtin(name).map(Some).ok_or_else(|| {
        let unknown = not_one_of("built-in pack", name, PackSource::builtin_names());
        place.error(format!("{unknown} (a pack of your own is a path, such as \"./{name}.toml\")"))
    })
}

/// Loads a pack's file.
pub fn read_pack(path: &Utf8Path) -> Result<PackSource, Diagnostic> {
    let source = Source::read(path)?;
    // Not the whole path, which would make the fingerprint differ between checkouts.
    let origin = path.file_name().unwrap_or_default().into();
    let pack = PackSource { origin, text: source.text.clone() };
    pack.check().map_err(|error| source.parse_error(error.span, &error.message))?;
    Ok(pack)
}

fn apart<T: Clone>(items: Vec<Placed<&T>>) -> (Vec<T>, Vec<Place>) {
    items.into_iter().map(|item| (item.value.clone(), item.place)).unzip()
}
