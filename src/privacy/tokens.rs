//! Credentials known by their own shape, or by the protocol that carries them.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Kind, Secret, assignments::is_reference, pattern};

/// Tokens whose issuers give them a prefix.
const ISSUED: &[&str] = &[
    r"sk-[\w-]{20,}",                                  // OpenAI, Anthropic and others
    r"[sr]k_(?:live|test)_\w{16,}|whsec_[\w+/=]{24,}", // Stripe
    r"gh[pousr]_\w{20,}|github_pat_\w{22,}",
    r"gl(?:pat|rt|dt|ptt)-[\w.-]{19,}\w",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"AIza[\w-]{30,}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,}",
    r"xox[abeoprs]-[\w-]{10,}|xapp-\d-[\w-]{10,}",
    r"(?:hf|npm|gsk|r8|dop_v1|shpat|shpss|lin_api|ntn|sbp|secret)_[A-Za-z0-9]{30,}",
    r"(?:xai|pplx|tskey-[a-z]+)-[A-Za-z0-9-]{30,}",
    r"pypi-AgE[\w-]{30,}|hvs\.[\w-]{24,}|dckr_pat_[\w-]{20,}|dapi[0-9a-f]{32}",
    r"SG\.[\w-]{16,}\.[\w-]{16,}",
    r"AGE-SECRET-KEY-1[A-Z0-9]{50,}",
    r"\d{8,10}:AA[\w-]{33}",                  // Telegram
    r"eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]{8,}", // JSON Web Tokens
];

/// Places where whatever stands is a credential. The first group is the secret.
const CARRIED: &[(Kind, &str)] = &[
    (Kind::Password, r#"://[^\s/:@"'<>\[\]]*:([^\s/"'<>]+)@[\w\[]"#),
    (Kind::Token, r#"(?i)authorization["']?[ \t]*[:=][ \t]*["']?(?:bearer|basic|token)[ \t]+([\w.~+/=-]{8,})"#),
    (Kind::Token, r"\bBearer[ \t]+([\w.~+/=-]{19,}[\w=])"),
    (Kind::Token, r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})"),
    (Kind::Token, r"(?i)[?&](?:sig|x-amz-signature|x-goog-signature)=([\w%+/=-]{20,})"),
    (Kind::Password, r#"\bcurl\b[^\n]{0,200}? (?:-u|--user)[ =]?["']?[\w.@-]+:([^\s"']+)"#),
    (Kind::Password, r#"\b(?:mysql|mysqldump|mariadb)\b[^\n]{0,200}? -p["']?([^\s"'`]{4,})"#),
    (
        Kind::Password,
        r#"\b(?:(?:docker|podman|az|oc) login\b[^\n]{0,200}? -p|redis-cli\b[^\n]{0,200}? -a) ["']?([^\s"'`]{4,})"#,
    ),
    (Kind::Password, r#"(?i)auth ?=? ?\(["'][^"'\n]+["'], ?["']([^"'\n]+)["']\)"#),
    (Kind::Password, r"(?m)^[a-z][\w.-]*:\d{4,5}:[\w*-]+:[\w-]+:([!-~]+)$"), // .pgpass
    (Kind::Token, r"(?i)\bcookie: ?([\w-]+=[!-~]{8,}(?:; ?[\w-]+=[!-~]+)*)"),
    (Kind::Password, r#"\bsshpass -p ?["']?([^\s"'`]+)"#),
    (Kind::Password, r"(?i)\b(?:identified by|(?:with|encrypted|login) password) '([^'\n]+)'"),
    (Kind::Password, r"\bmachine\s+\S+\s+login\s+\S+\s+password\s+([!-~]+)"),
];

pub(super) fn find(text: &str) -> Vec<Secret> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"(?:\b|\\n|_)({})", ISSUED.join("|"))));
    static CARRIERS: LazyLock<Vec<(Kind, Regex)>> =
        LazyLock::new(|| CARRIED.iter().map(|&(kind, source)| (kind, pattern(source))).collect());

    let mut found = private_keys(text);
    let groups =
        |regex: &'static Regex| regex.captures_iter(text.as_bytes()).filter_map(|all| Some(all.get(1)?.range()));
    found.extend(
        groups(&TOKEN).filter(|range| !is_slug(&text[range.clone()])).map(|range| Secret { range, kind: Kind::Token }),
    );
    for (kind, regex) in CARRIERS.iter() {
        let secrets = groups(regex).filter(|range| !is_reference(&text[range.clone()]));
        found.extend(secrets.map(|range| Secret { range, kind: *kind }));
    }
    found
}

/// `sk-learn-pipelines-in-practice` has a key's prefix, but is words.
fn is_slug(token: &str) -> bool {
    token.starts_with("sk-")
        && token.split(['-', '_']).all(|word| {
            word.len() < 15
                && (word.bytes().all(|b| b.is_ascii_lowercase()) || word.bytes().all(|b| b.is_ascii_digit()))
        })
}

/// PEM and PGP blocks. One that was pasted without its last line ends where the base64 does.
fn private_keys(text: &str) -> Vec<Secret> {
    static KEY: LazyLock<Regex> = LazyLock::new(|| {
        let label = "[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----";
        let gap = r#"(?:[\s>"'+,#*]|\\[nr])*"#;
        let header = r"(?:Proc-Type|DEK-Info|Version|Comment): [ -~]*";
        pattern(&format!(
            r"-----BEGIN {label}(?:{gap}{header})*(?:(?:{gap}[\w+/=.]+)*{gap}-----END {label}|(?:{gap}[\w+/=]{{16,}})+)"
        ))
    });
    KEY.find_iter(text.as_bytes()).map(|key| Secret { range: key.range(), kind: Kind::PrivateKey }).collect()
}
