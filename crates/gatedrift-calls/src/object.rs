//! The names by which one object is followed across spellings.

/// An issue or a pull request, as a command line refers to it.
#[derive(Debug, PartialEq)]
pub struct Reference {
    pub repo: Option<String>,
    pub number: u64,
}

impl Reference {
    /// `4`, `#4`, `acme/widgets#4` or a web address.
    pub fn parse(text: &str) -> Option<Self> {
        if let Some((_, address)) = text.split_once("://") {
            let parts: Vec<_> =
                address.split(['/', '#', '?']).filter(|part| *part != "-").collect();
            let [_, owner, name, "issues" | "pull" | "merge_requests", number, ..] = parts[..]
            else {
                return None;
            };
            return Some(Self {
                repo: Some(format!("{owner}/{name}")),
                number: number.parse().ok()?,
            });
        }
        let (repo, number) = text.split_once('#').unwrap_or(("", text));
        Some(Self { repo: repo.contains('/').then(|| repo.into()), number: number.parse().ok()? })
    }

    pub fn object(&self, default_repo: &str) -> String {
        format!("{}#{}", self.repo.as_deref().unwrap_or(default_repo), self.number)
    }
}

/// `owner/name`, from `[HOST/]OWNER/NAME` or an address that git could clone.
pub fn repo_name(text: &str) -> String {
    let path = text.trim_end_matches('/');
    let mut parts = path.strip_suffix(".git").unwrap_or(path).rsplit(['/', ':']);
    match (parts.next(), parts.next()) {
        (Some(name), Some(owner)) => format!("{owner}/{name}"),
        _ => text.into(),
    }
}
