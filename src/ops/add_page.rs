//! Fetches a web page now, and follows it from then on. A page that is followed already is only fetched.

use std::fs;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use url::Url;

use super::{
    common::checks,
    operation::{Operation, WaitsFor},
};
use crate::{
    engine::{Engine, Snapshot},
    error::Error,
    model::{Hash, Source, SourceName},
    privacy,
    sources::web,
    store::Change,
};

const LONGEST_NAME: usize = 80;

#[derive(Serialize, Deserialize)]
pub(crate) struct AddPage {
    pub url: String,
    pub name: Option<SourceName>,
}

impl Operation for AddPage {
    type Reply = SourceName;

    const WAITS_FOR: WaitsFor = WaitsFor::Nothing;

    fn perform(self, Engine { store, snapshots, ingest, web_pages, .. }: &Engine) -> Result<SourceName> {
        let _exclusive = ingest.exclusive();
        let url = checked_url(&self.url)?;
        let unfetched = |error: anyhow::Error| {
            Error::failed(
                format!("{url} can't be fetched: {error:#}"),
                "check the address, or save the page into inbox/",
            )
        };
        let snapshot = snapshots.latest();
        if let Some(followed) = snapshot.catalog.source_of_page(url.as_str()) {
            web_pages.fetch_now(followed, &url, true).map_err(unfetched)?;
            return Ok(followed.name.clone());
        }

        let name = match self.name {
            Some(name) => name,
            None => name_from_url(&url, &snapshot).try_into()?,
        };
        checks::is_free_source_name(&name, &snapshot)?;
        let folder = store.layout.web().join(name.as_str());
        let source = Source { is_reference: true, url: Some(url.to_string()), ..Source::new(name.clone(), folder) };
        if let Err(error) = web_pages.fetch_now(&source, &url, false) {
            fs::remove_dir_all(&source.root).ok();
            bail!(unfetched(error));
        }
        ingest.record(vec![Change::Follow(source)])?;
        Ok(name)
    }
}

fn checked_url(address: &str) -> Result<Url> {
    let unusable = |why: &str| {
        Error::invalid(format!("that address can't be followed: {why}"), "save the page into inbox/ instead")
    };
    let url = web::parse_address(address).map_err(|error| unusable(&error.to_string()))?;
    let has_credential = url.password().is_some() || privacy::mask(url.as_str()).text != url.as_str();
    ensure!(!has_credential, unusable("it holds a credential, which would be stored"));
    Ok(url)
}

/// `example.com-docs-intro` for `https://www.example.com/docs/intro`. It gains a hash if a source has that name already.
fn name_from_url(url: &Url, snapshot: &Snapshot) -> String {
    let host = url.host_str().unwrap_or_default().trim_start_matches("www.");
    let address = format!("{host}{}", url.path());
    let words: Vec<&str> =
        address.split(|c: char| !c.is_ascii_alphanumeric() && c != '.').filter(|word| !word.is_empty()).collect();
    let mut name = words.join("-");
    name.truncate(LONGEST_NAME);
    if snapshot.source(&name).is_some() {
        name = format!("{name}-{}", Hash::of(url.as_str()).short());
    }
    name
}
