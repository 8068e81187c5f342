//! The sentence forms and structures that `docs/knowledge.md` lists, and those that must yield nothing.

use std::sync::LazyLock;

use jiff::civil::date;

use super::{Knowledge, KnowledgeBuilder};
use crate::{
    extract::{DocumentContext, digest},
    inference::{ModelConfig, Models, Reader},
    model::{Content, ContentKind, DocPath, Reading, SharedDocument, SharedFact},
    tests::harness::cache_with_runtime,
};

fn read(sentence: &str) -> Option<Reading> {
    static READER: LazyLock<Reader> = LazyLock::new(|| {
        Reader::load(&Models { cache: cache_with_runtime().into(), offline: true, config: ModelConfig::default() })
            .unwrap()
    });
    Some(READER.read(sentence).unwrap())
}

fn compiled(notes: &[(&str, &str)]) -> Knowledge {
    let mut compiler = KnowledgeBuilder::default();
    for (name, text) in notes {
        let (path, content) =
            (DocPath::new(&format!("inbox/{name}")), Content { kind: ContentKind::Markdown, text: (*text).into() });
        compiler.put(
            path.clone(),
            path.to_string(),
            digest(
                &path,
                &content,
                DocumentContext {
                    modified: date(2026, 6, 10),
                    read_sentence: Some(&read),
                    ..DocumentContext::default()
                },
            ),
        );
    }
    compiler.settle();
    compiler.knowledge().clone()
}

/// Each as `subject|predicate|object`, with `!` for a negation and its status unless that is current.
fn facts(notes: &[(&str, &str)]) -> String {
    let knowledge = compiled(notes);
    let lines = knowledge.entities().flat_map(|entity| entity.facts.iter().map(|fact| knowledge.line(entity, fact)));
    let spelled = lines.map(|fact| {
        let status = fact.status.as_str().replace("current", "");
        format!("{}|{}{}|{} {status}", fact.subject, if fact.negated { "!" } else { "" }, fact.predicate, fact.object)
            .trim()
            .to_owned()
    });
    spelled.collect::<Vec<_>>().join("; ")
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    let found = cases.iter().map(|(text, wanted)| (text, facts(&[("notes.md", text)]), wanted));
    let wrong: Vec<_> = found.filter(|(_, found, wanted)| found != *wanted).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_fact_that_another_reader_has_sent_makes_no_dispute_with_its_own_sentence() {
    let sentence = "Relay listens on port 80 for health checks.";
    let local = compiled(&[("a.md", sentence)]);
    let claim = local.entities().find_map(|entity| entity.facts.first()).unwrap().claim().clone();
    assert!(claim.slot.is_some());
    let status_beside = |quote: &str| {
        let fact = SharedFact {
            subject: "Relay".into(),
            predicate: claim.predicate.to_string(),
            object: "port 8".into(),
            value: "port 8".into(),
            quote: quote.into(),
            slot: claim.slot,
            ..SharedFact::default()
        };
        let sent = SharedDocument { facts: vec![fact], ..SharedDocument::default() };
        let sent = Content { kind: ContentKind::Shared, text: serde_json::to_string(&sent).unwrap() };
        let own = Content { kind: ContentKind::Markdown, text: sentence.into() };
        let mut compiler = KnowledgeBuilder::default();
        for (path, content) in [(DocPath::new("@laptop/inbox/a.md"), sent), (DocPath::new("inbox/a.md"), own)] {
            let context = DocumentContext { read_sentence: Some(&read), ..DocumentContext::default() };
            compiler.put(path.clone(), path.to_string(), digest(&path, &content, context));
        }
        compiler.settle();
        compiler.knowledge().entities().find_map(|entity| entity.facts.first()).unwrap().status.as_str()
    };
    assert_eq!(status_beside(sentence), "current");
    assert_eq!(status_beside("Relay listens on port 8."), "disputed");
}

#[test]
fn sentences_give_facts() {
    check(&[
        ("Harbor deploys with Ansible.", "Harbor|deploys with|Ansible"),
        ("Harbor is the service that issues invoices.", "Harbor|is|the service that issues invoices"),
        ("Imani leads billing and maintains CI.", "Imani|leads|billing; Imani|maintains|CI"),
        ("staging uses port 5433", "staging|uses|port 5433"),
        ("[[db-01]] is hosted on Hetzner, but Relay runs on Fly.", "Relay|runs on|Fly; db-01|is hosted on|Hetzner"),
        ("The owner of Harbor is Imani Roux.", "Harbor|owner|Imani Roux"),
        ("Harbor's launch date is 12 March.", "Harbor|launch date|12 March"),
        ("Harbor doesn't use Redis.", "Harbor|!uses|Redis"),
        ("Harbor uses Postgres and Redis.", "Harbor|uses|Postgres; Harbor|uses|Redis"),
        ("Tomas Berg, our designer, lives in Oslo.", "Tomas Berg|lives in|Oslo"),
        ("I live in Lisbon.", "user|lives in|Lisbon"),
        ("I'm allergic to peanuts.", "user|is allergic to|peanuts"),
        ("My favourite editor is vim.", "user|favourite editor|vim"),
        ("Yeah, I adopted a greyhound last week - she's lovely!", "user|adopted|a greyhound"),
        ("Harbor is owned by\nImani Roux", "Harbor|is owned by|Imani Roux"),
        ("My neighbour avoids dairy.", "user|neighbour avoids|dairy"),
        ("Priya's birthday is 4 May.", "Priya|birthday|4 May"),
        ("My sister Carla lives in Tucson.", "Carla|lives in|Tucson; user|sister|Carla"),
        ("Harbor now deploys with Salt rather than Chef.", "Harbor|deploys with|Salt"),
    ]);
}

#[test]
fn what_is_not_stated_gives_none() {
    let texts = [
        "Should we move to Redis?",
        "Does Harbor use Redis",
        "If Harbor uses Redis, it needs more memory.",
        "I wish Harbor used Nix.",
        "I think Harbor uses Redis, and Relay uses Kafka.",
        "Harbor could use Redis.",
        "Maybe Harbor deploys with Nix.",
        "Tomas said \"Harbor uses Redis\".",
        "`Harbor uses Redis`",
        "```\nHarbor uses Redis\n```",
        "> Harbor uses Redis",
        "~~Harbor uses Redis~~",
        "- [ ] Harbor uses Redis",
        "Harbor uses {{database}}.",
        "## Considered options\nHarbor uses Redis.",
        "Options:\n- Harbor uses Redis\n  - Relay uses Kafka",
        "- [[Fixed issues]]\n  - Harbor fails on Android",
        "# Changelog\n## Fixed\n- Harbor fails on Android",
        "Life is a journey. Testing takes time.",
        "I love it. I'm so glad you came.",
        "Note: check the logs",
        "I have no idea.",
        &format!("Harbor uses Nix{}", " and uses Nix".repeat(20_000)),
    ];
    check(&texts.map(|text| (text, "")));
}

#[test]
fn structure_gives_facts() {
    check(&[
        ("Harbor launch date: 12 March", "Harbor|launch date|12 March"),
        ("- Ideas\n  - Harbor uses Redis\n- Now\n  - Harbor uses Nix", "Harbor|uses|Nix"),
        ("# Harbor\n- **Owner:** Imani\n- Launch date: 12 March", "Harbor|owner|Imani; Harbor|launch date|12 March"),
        ("---\ntitle: Harbor\nversion: 1.10\nlayout: post\n---\n", "Harbor|version|1.10"),
        (
            "title:: Harbor\nruns-on:: [[Linux]], [[BSD]]\n\n- text\n  id:: 12",
            "Harbor|runs on|Linux; Harbor|runs on|BSD",
        ),
        (
            "# Harbor\n## Staging\nPort: 5433\n## Production\nPort: 5432",
            "Harbor|staging port|5433; Harbor|production port|5432",
        ),
        ("## Relay\nPort: 7001", "Relay|port|7001"),
        (
            "| Service | Owner |\n|---|---|\n| billing | Imani |\n| Relay | Tomas |",
            "Relay|owner|Tomas; billing|owner|Imani",
        ),
        ("# Dune\n- a [[book]] by [[Frank Herbert]].", "Dune|is|a book by Frank Herbert"),
    ]);
}

#[test]
fn a_change_or_a_later_statement_supersedes_and_two_with_no_order_dispute() {
    let undated = |first: &str, second: &str| facts(&[("a.md", first), ("b.md", second)]);
    let two = |first: &str, second: &str| facts(&[("2026-01-01.md", first), ("2026-02-01.md", second)]);
    assert_eq!(two("I live in Berlin.", "I moved to Lisbon."), "user|lives in|Berlin superseded; user|moved to|Lisbon");
    assert_eq!(
        undated("I live in Lisbon.", "I live in Berlin."),
        "user|lives in|Lisbon disputed; user|lives in|Berlin disputed"
    );
    assert_eq!(
        two("I live in Lisbon.", "I live in Lisbon, Portugal."),
        "user|lives in|Lisbon; user|lives in|Lisbon, Portugal"
    );
    assert_eq!(
        two("Harbor uses Redis.", "Harbor no longer uses Redis."),
        "Harbor|uses|Redis superseded; Harbor|!uses|Redis"
    );
    assert_eq!(
        undated("Harbor uses Redis.", "Harbor does not use Redis."),
        "Harbor|uses|Redis disputed; Harbor|!uses|Redis disputed"
    );
    assert_eq!(two("Harbor uses Redis.", "Harbor now uses Nix."), "Harbor|uses|Redis; Harbor|uses|Nix");
    assert_eq!(
        two("Harbor uses Redis.", "Harbor switched from Redis to Valkey."),
        "Harbor|uses|Redis superseded; Harbor|switched to|Valkey"
    );
    assert_eq!(undated("Harbor limit: 30", "Harbor limit: 300"), "Harbor|limit|30 disputed; Harbor|limit|300 disputed");
    assert_eq!(two("Harbor limit: 30", "Harbor limit: 300"), "Harbor|limit|30 superseded; Harbor|limit|300");
    assert_eq!(
        two("Harbor launch date: 12 March", "Harbor's launch date is March 12th."),
        "Harbor|launch date|12 March"
    );
    for correction in ["Correction: Harbor launch date: 19 March", "The launch date of Harbor has moved to 19 March."] {
        assert_eq!(
            two("Harbor launch date: 12 March", correction),
            "Harbor|launch date|12 March superseded; Harbor|launch date|19 March"
        );
    }
    for (old, new) in [
        ("Dana Okafor works at Initech.", "Dana Okafor left Initech and joined Globex."),
        ("I work at Dell.", "I started a new job at Amazon."),
        ("The Harbor timeout is 30 seconds.", "We raised the Harbor timeout to 60 seconds."),
        ("Harbor runs on Heroku.", "We migrated Harbor from Heroku to Fly.io."),
        ("Harbor is written in Go.", "Harbor was rewritten in Rust."),
        ("[[Lena]] lives in Ulm.", "Update: Lena lives in Jena."),
        ("My phone number is 555-0101.", "My new phone number is 555-0199."),
        ("My favorite color is green.", "Actually my favourite colour is blue."),
    ] {
        let found = two(old, new);
        assert!(found.split("; ").map(|fact| fact.ends_with("superseded")).take(2).eq([true, false]), "{found}");
    }
    let same_day = [
        ("z/2026-01-01 090000 a.md", "[[Ida]] now lives in Oslo."),
        ("a/2026-01-01 090002 b.md", "Correction: Ida lives in Bern."),
    ];
    assert_eq!(facts(&same_day), "Ida|lives in|Bern; Ida|lives in|Oslo superseded");
    let scoped = |project: &str, port: u16| format!("---\nproject: {project}\n---\nRelay listens on {port}.");
    assert_eq!(two(&scoped("a", 1), &scoped("b", 2)), "Relay|listens on|1; Relay|listens on|2");
}

#[test]
fn a_move_replaces_only_a_value_of_its_own_kind() {
    let two = |first: &str, second: &str| facts(&[("2026-01-01.md", first), ("2026-02-01.md", second)]);
    for (old, new) in [
        ("I live in Berlin.", "I moved to Neovim."),
        ("I live in Berlin.", "I moved from Vim to Kakoune."),
        ("[[Harbor]] moved to Postgres 16.", "Harbor moved to Fly.io."),
        ("[[Harbor]] is based in Oslo.", "Harbor moved to v2."),
        ("[[Harbor]] is based in Oslo.", "Harbor moved to 19 March."),
        ("[[Harbor]] launches on Android.", "Harbor launches on 19 March."),
    ] {
        let found = two(old, new);
        assert!(
            found.split("; ").count() == 2 && !found.contains("superseded") && !found.contains("disputed"),
            "{found}"
        );
    }
    for (old, new) in [
        ("I live in Berlin.", "I moved to Mar Vista."),
        ("I live in Berlin.", "I moved to St. Louis."),
        ("I live in Berlin.", "I moved to Seattle for Microsoft."),
        ("I use Vim.", "I moved from Vim to Neovim."),
        ("[[Harbor]] is scheduled for 12 March.", "Harbor moved to 2026-03-19."),
        ("[[Harbor]] launches on 12 March.", "Harbor now launches on March 19th."),
    ] {
        let found = two(old, new);
        assert!(found.split("; ").map(|fact| fact.ends_with("superseded")).eq([true, false]), "{found}");
    }
    assert_eq!(
        two("Harbor launch date: 12 March", "Harbor launches on 19 March."),
        "Harbor|launch date|12 March superseded; Harbor|launches on|19 March"
    );
}

#[test]
fn a_relative_date_counts_from_the_note() {
    let knowledge = compiled(&[("2026-03-12.md", "I joined Initech yesterday. Last Friday I bought a bicycle.")]);
    let days: Vec<_> = knowledge.entities().flat_map(|entity| &entity.facts).map(|fact| fact.since.date).collect();
    assert_eq!(days, [date(2026, 3, 6), date(2026, 3, 11)]);
}

#[test]
fn a_decision_record_gives_its_decision_its_status_and_its_successor() {
    let old = "# 4. Use Ansible\n\nDate: 2017-07-14\n\n## Status\n\nSuperseded by [ADR 15](0015-nix.md)\n\n## Decision\n\nWe will deploy with:\n\n* Ansible\n* cron\n";
    let new = "---\nstatus: accepted\n---\n# Use Nix\n\n## Decision Outcome\n\nChosen option: \"Nix\".\n";
    let found = facts(&[("0004-ansible.md", old), ("0015-nix.md", new)]);
    for wanted in [
        "4. Use Ansible|decision|We will deploy with: Ansible; cron",
        "Use Ansible|status|superseded",
        "Use Ansible|is superseded by|Use Nix",
        "Use Nix|supersedes|4. Use Ansible",
        "Use Nix|status|accepted",
    ] {
        assert!(found.contains(wanted), "{wanted} in {found}");
    }
}
