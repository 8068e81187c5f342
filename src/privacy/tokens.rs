//! Credentials known by their own shape, or by the protocol that carries them.

use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use regex::bytes::Regex;

use super::{Kind, Secret, pattern, values::is_reference};

/// Tokens whose issuers give them a prefix, each after its cues.
const ISSUED: &[(&str, &str)] = &[
    ("sk-", r"sk-[\w-]{20,}"), // OpenAI, Anthropic and others
    ("k_live_|k_test_|whsec_", r"[sr]k_(?:live|test)_\w{16,}|whsec_[\w+/=]{24,}"), // Stripe
    ("ghp_|gho_|ghu_|ghs_|ghr_|github_pat_", r"gh[pousr]_\w{20,}|github_pat_\w{22,}"),
    ("glpat-|glrt-|gldt-|glptt-", r"gl(?:pat|rt|dt|ptt)-[\w.-]{19,}\w"),
    ("akia|asia", r"(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    ("aiza|ya29.|gocspx-", r"AIza[\w-]{30,}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,}"),
    ("xox|xapp-", r"xox[abeoprs]-[\w-]{10,}|xapp-\d-[\w-]{10,}"),
    (
        "hf_|npm_|gsk_|r8_|dop_v1_|shpat_|shpss_|lin_api_|ntn_|sbp_|secret_",
        r"(?:hf|npm|gsk|r8|dop_v1|shpat|shpss|lin_api|ntn|sbp|secret)_[A-Za-z0-9]{30,}",
    ),
    ("xai-|pplx-|tskey-", r"(?:xai|pplx|tskey-[a-z]+)-[A-Za-z0-9-]{30,}"),
    ("pypi-age|hvs.|dckr_pat_|dapi", r"pypi-AgE[\w-]{30,}|hvs\.[\w-]{24,}|dckr_pat_[\w-]{20,}|dapi[0-9a-f]{32}"),
    ("skc_", r"skc_[0-9a-f]{64}"),
    ("sg.", r"SG\.[\w-]{16,}\.[\w-]{16,}"),
    ("age-secret-key-", r"AGE-SECRET-KEY-1[A-Z0-9]{50,}"),
    (":aa", r"\d{8,10}:AA[\w-]{33}"),                  // Telegram
    ("eyj", r"eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]{8,}"), // JSON Web Tokens
];

/// Places where whatever stands is a credential. The first group is the secret.
const CARRIED: &[(Kind, &str, &str)] = &[
    // A password may hold a slash, but digits and then a slash are a port and a path.
    (
        Kind::Password,
        "://",
        r#"://[^\s/:@"'<>\[\]]*:((?:[^\s/"'<>]{1,200}|\d*[^\d\s/"'<>][^\s"'<>]{0,60}?|/[^\s"'<>]{1,60}?))@[\w\[]"#,
    ),
    (Kind::Token, "://", r"https?://([\w.~%+=-]{16,})@[\w\[]"),
    (Kind::Password, "@tcp(|@unix(", r#"\b[\w.-]+:([^\s"'`]{1,200})@(?:tcp|unix)\("#),
    (
        Kind::Token,
        "authorization",
        r#"(?i)authorization\\?["']?\]?[ \t]*[:=,][ \t]*\\?["']?(?:bearer|basic|token|bot|api-?key|key|oauth)[ \t]+([\w.~+/=:|-]{8,})"#,
    ),
    (Kind::Token, "bearer", r"\bBearer[ \t]+([\w.~+/=-]{19,}[\w=])"),
    (
        Kind::Token,
        "hooks.slack.com|/api/webhooks",
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})",
    ),
    (Kind::Token, "sig=|signature=", r"(?i)[?&](?:sig|x-amz-signature|x-goog-signature)=([\w%+/=-]{20,})"),
    (
        Kind::Password,
        "curl",
        r#"\bcurl\b(?:[^\n]|\\\n)*?\s(?:-[a-zA-Z]*[uU]|--(?:proxy-)?user)[ =]?["']?[\w.@+-]*:([^\s"']+)"#,
    ),
    (
        Kind::Password,
        "mysql|mariadb",
        r#"\b(?:mysql|mysqldump|mysqladmin|mariadb)\b(?:[^\n]|\\\n)*?\s-p["']?([^\s"'`]{4,})"#,
    ),
    (
        Kind::Password,
        " login|redis-cli|mongo|sqlcmd",
        r#"\b(?:(?:\w+ login|mongo(?:sh|dump|restore)?|sqlcmd) (?:[^\n|;&]|\\\n)*?-[pP]|redis-cli\b(?:[^\n|;&]|\\\n)*?\s-a) ["']?([^\s"'`]{4,})"#,
    ),
    (Kind::Password, "auth", r#"(?i)auth ?=? ?\(["'][^"'\n]+["'], ?["']([^"'\n]+)["']\)"#),
    (Kind::Password, ":", r"(?m)^[a-z][\w.-]*:\d{4,5}:[\w*-]+:[\w-]+:([!-~]+)$"), // .pgpass
    (
        Kind::Token,
        "cookie",
        r#"(?i)\bcookie["']?(?:: ?| )["']?((?:[\w.-]+=[!#-&(-:<-~]*; ?)*[\w.-]+=[!#-&(-:<-~]{8,}(?:; ?[\w.-]+=[!#-&(-:<-~]+)*)"#,
    ),
    (Kind::Password, "sudo", r#"echo ["']?([^\s"'|]+)["']? *\| *sudo +-\w*S"#),
    (
        Kind::Password,
        "zip|7z|rar ",
        r#"\b(?:(?:un)?zip (?:[^\n|;&]*? )?-P |(?:7z|(?:un)?rar) [^\n|;&]*? -p)["']?([^\s"'`]{4,})"#,
    ),
    (Kind::Password, "sqlplus|expdp|impdp", r#"\b(?:sqlplus|expdp|impdp) (?:-\w+ )*\w+/([^\s"'`@]{4,})"#),
    (Kind::Password, "smbclient|rpcclient", r#"\b(?:smb|rpc)client [^\n|;]*?-U ?["']?[\w.\\@-]+%([^\s"'`]+)"#),
    (Kind::Password, "ldap", r#"\bldap[a-z]+ (?:[^\n|;]*? )?-w ["']?([^\s"'`]{4,})"#),
    (Kind::Password, "wifi:", r"\bWIFI:(?:[^\n]{0,200}?;)?P:([^;\n]+)"),
    (Kind::Password, "sshpass", r#"\bsshpass -p ?["']?([^\s"'`]+)"#),
    (
        Kind::Password,
        "identified by|password '",
        r"(?i)\b(?:identified by|(?:with|encrypted|login) password) '([^'\n]+)'",
    ),
    (Kind::Password, "machine", r"\bmachine\s+\S+\s+login\s+\S+\s+password\s+([!-~]+)"),
];

pub(super) fn find(text: &str, lower: &str) -> Vec<Secret> {
    static TOKENS: [OnceLock<Regex>; ISSUED.len()] = [const { OnceLock::new() }; ISSUED.len()];
    static CARRIERS: [OnceLock<Regex>; CARRIED.len()] = [const { OnceLock::new() }; CARRIED.len()];

    let cued = cued(lower);
    let mut found = if lower.contains("-----begin ") { private_keys(text) } else { Vec::new() };
    let groups =
        |regex: &'static Regex| regex.captures_iter(text.as_bytes()).filter_map(|all| Some(all.get(1)?.range()));
    for (((_, source), regex), _) in ISSUED.iter().zip(&TOKENS).zip(cued).filter(|(_, is_cued)| *is_cued) {
        let tokens = groups(regex.get_or_init(|| pattern(&format!(r"(?:\b|\\n|_)({source})"))));
        found.extend(
            tokens.filter(|range| !is_slug(&text[range.clone()])).map(|range| Secret { range, kind: Kind::Token }),
        );
    }
    let carriers = CARRIED.iter().zip(&CARRIERS).zip(&cued[ISSUED.len()..]);
    for ((&(kind, _, source), regex), _) in carriers.filter(|(_, is_cued)| **is_cued) {
        let secrets = groups(regex.get_or_init(|| pattern(source))).filter(|range| !is_reference(&text[range.clone()]));
        found.extend(secrets.map(|range| Secret { range, kind }));
    }
    found
}

/// For each issued token and then each carrier, whether the text has one of its *cues*: words in lower case, with `|`
/// between them, of which every match holds one. So `skc hook` seldom has a pattern to compile.
fn cued(lower: &str) -> [bool; ISSUED.len() + CARRIED.len()] {
    static CUES: LazyLock<(AhoCorasick, Vec<usize>)> = LazyLock::new(|| {
        let lists = ISSUED.iter().map(|(cues, _)| cues).chain(CARRIED.iter().map(|(_, cues, _)| cues));
        let (cues, owners): (Vec<&str>, Vec<usize>) =
            lists.enumerate().flat_map(|(owner, cues)| cues.split('|').map(move |cue| (cue, owner))).unzip();
        (AhoCorasick::new(cues).expect("the cues are constants"), owners)
    });
    let (finder, owners) = &*CUES;
    let mut cued = [false; _];
    finder.find_overlapping_iter(lower).for_each(|cue| cued[owners[cue.pattern().as_usize()]] = true);
    cued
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
