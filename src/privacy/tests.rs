use super::*;

/// Built at run time, so that the source holds nothing a secret scanner would flag.
fn random(length: usize) -> String {
    "q7Zk2Lm9Xw4Rt8Bn".chars().cycle().take(length).collect()
}

#[test]
fn issued_tokens_are_masked_wherever_they_stand() {
    let tokens = [
        format!("sk-ant-api03-{}", random(60)),
        format!("sk-proj-{}", random(40)),
        format!("ghp_{}", random(36)),
        format!("github_pat_{}", random(60)),
        format!("AKIA{}", random(16).to_uppercase()),
        format!("xoxb-1234-{}", random(24)),
        format!("AIza{}", random(35)),
        format!("sk_live_{}", random(24)),
        format!("hf_{}", random(34)),
        format!("eyJ{}.eyJ{}.{}", random(20), random(30), random(40)),
    ];
    for token in tokens {
        for (before, after) in [("use ", " today"), ("鍵は", "です"), ("(`", "`)"), ("line\\n", "")] {
            assert_eq!(mask(&format!("{before}{token}{after}")).text, format!("{before}[masked-token]{after}"));
        }
    }
}

#[test]
fn named_and_carried_secrets_are_masked() {
    let long = random(40);
    let cases = [
        ("export DB_PASSWORD={} # prod", "swordfish"),
        ("password: {}", "swordfish"),
        ("- **Password:** {}", "correct horse battery staple"),
        ("password:: {}", "hunter2"),
        ("password = \"{}\"", "two words"),
        (r#"{"password": "{}", "user": "ana"}"#, "p\\\"w"),
        (r#"{\"api_key\": \"{}\"}"#, &long),
        ("The wifi password is {}.", "Tr0ub4dor"),
        ("the password for the staging db is {} until May", "s3cret!x"),
        ("tool --password {} --verbose", "hunter2"),
        ("aws_secret_access_key = {}", &long),
        ("API key: {}", &long),
        ("clientSecret: '{}'", &long),
        ("postgres://app:{}@db.example.com/main", "p@ss:wörd"),
        ("redis://:{}@localhost", "swordfish"),
        ("https://example.com/?token={}&page=2", &long),
        ("Authorization: Basic {}", "dXNlcjpwYXNz"),
        ("curl -s -u ana:{} https://example.com", "swordfish"),
        ("const password: string = \"{}\";", "swordfish"),
        ("define('DB_PASSWORD', '{}');", "Xk29fjq81Lm"),
        ("ENV DB_PASSWORD {}", "Xk29fjq81Lm"),
        ("<password>{}</password>", "Xk29fjq81Lm"),
        ("- name: DB_PASSWORD\n  value: {}", "swordfish"),
        ("Password (prod): {}", "swordfish"),
        ("Password:\n{}", "Xk29fjq81Lm"),
        ("wifi password - {}", "Xk29fjq81Lm"),
        ("I changed the password to {}", "Xk29fjq81Lm"),
        ("docker login -u me -p {}", "swordfish"),
        ("aws configure set aws_secret_access_key {}", &long),
        ("WEATHER_KEY={}", &long),
        ("Cookie: {}", "sessionid=q8z7w6r5t4y3u2i1"),
        ("get(url, auth=(\"bob\", \"{}\"))", "swordfish"),
        ("db.test:5432:app:bob:{}", "swordfish"),
        ("| User | ana |\n| Password | {} |", "swordfish"),
        ("| Host | Password | Note |\n|---|---|---|\n| nas | {} | old |", "swordfish"),
        ("name,password,note\n\"a, b\",{},old\n", "swordfish"),
        ("name\tAPI key\nweather\t{}", &long),
        ("paid with {}, expires soon", "4111 1111 1111 1111"),
        ("card={}.", "5555555555554444"),
        ("amex {}", "3782-822463-10005"),
    ];
    for (template, secret) in cases {
        let masked = mask(&template.replace("{}", secret)).text;
        let (before, after) = template.split_once("{}").unwrap();
        let middle = masked.strip_prefix(before).and_then(|rest| rest.strip_suffix(after));
        assert!(matches!(middle, Some("[masked-token]" | "[masked-password]" | "[masked-card]")), "{masked}");
        assert_eq!(mask(&masked).text, masked, "masking twice changes nothing");
    }
}

#[test]
fn prose_code_hashes_and_ids_survive() {
    for text in [
        "the password policy changed",
        "The password is stored in the vault.",
        "Password: must be at least 12 characters",
        "token: the smallest unit of text",
        "The secret: patience.",
        "max_tokens: 4096, input_token=128",
        "password: String,",
        "password = getpass()",
        "let token = self.next_token2();",
        "token = os.environ[\"TOKEN\"]",
        "PASSWORD=$DB_PASSWORD TOKEN=${{ secrets.TOKEN }}",
        "if password == other",
        "secret = sha256(data); password = argon2.hash(pw)",
        "token: Oauth2AccessToken, secret: my-app-tls-cert-2024",
        "Password: 1Password",
        "fields = [\"password\", \"email\"]",
        "Bring a name, password, and photo\nthen sit, wait, and smile",
        "| Field | Meaning |\n|---|---|\n| password | the secret of the account |\n| token | one word |",
        "Send the password to Ana. A password manager helps.",
        "use token::Kind2Thing",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
        "id 550e8400-e29b-41d4-a716-446655440000, at 1609230242742",
        "https://example.com/status/4111111111111111 and 0.4111111111111111",
        "order 4111 1111 1111 1112",
        "sk-learn-pipelines-in-practice and task-management-for-teams-2024",
        "https://example.com:8080/@ana and ssh://git@example.com:22/repo",
        "Keys begin with -----BEGIN RSA PRIVATE KEY----- as a rule.",
        "Wrap it in `<private>` to hide it.",
    ] {
        assert_eq!(mask(text).text, text);
    }
}

#[test]
fn private_keys_go_whole_and_keep_the_line_count() {
    let label = "OPENSSH PRIVATE KEY-----";
    let body = format!("{0}\n{0}", random(64));
    let whole = format!("a\n-----BEGIN {label}\n{body}\nQg==\n-----END {label}\nb");
    assert_eq!(mask(&whole).text, "a\n[masked-private-key]\n\n\n\n\nb");
    assert_eq!(mask(&whole.replace('\n', "\\n")).text, "a\\n[masked-private-key]\\nb");
    assert_eq!(mask(&whole.replace('\n', "\n> ")).text, "a\n> [masked-private-key]\n\n\n\n\n> b");
    let cut_short = format!("-----BEGIN {label}\n{body}\n\nThe rest is prose.");
    assert_eq!(mask(&cut_short).text, "[masked-private-key]\n\n\n\nThe rest is prose.");
}

#[test]
fn private_spans_nest_and_an_open_one_hides_the_rest() {
    let masked = mask("a <PRIVATE>b\n<private>c</private> d</private> e");
    assert_eq!((masked.text.as_str(), masked.unbalanced), ("a \n e", None));
    let masked = mask("a <private>b\nc");
    assert_eq!((masked.text.as_str(), masked.unbalanced), ("a \n", Some(Unbalanced::NeverClosed)));
    assert_eq!(
        mask(&format!("ghp_<private\nwhy>x</private>{0} ghp_<private>x</private>{0}", random(30))).text,
        "ghp_\n[masked-token] [masked-token]"
    );
}

#[track_caller]
fn check_gone(templates: &[&str], secret: &str) {
    let leaks = templates.iter().map(|template| mask(&template.replace("{}", secret)).text);
    let leaks: Vec<String> = leaks.filter(|masked| masked.contains(&secret[1..secret.len() - 1])).collect();
    assert!(leaks.is_empty(), "{leaks:#?}");
}

#[test]
fn a_label_counts_in_any_layout_and_language() {
    let named = [
        "pass: {}",
        "DBPASS={}",
        "DB_PASSWORD_PROD={}",
        "psk={}",
        "Passwort: {}",
        "密码：{}",
        "Şifre: {}",
        "ПАРОЛЬ: {}",
        "Password:\n```\n{}\n```",
        "<add key=\"ClearTextPassword\" value=\"{}\"/>",
        "curl https://example.com \\\n  -u ana:{}",
        "app:{}@tcp(db)/main",
        "unzip -P {} tax.zip",
        "sqlplus scott/{}@orcl",
    ];
    for password in ["swordfish", "Otter26jam0", "Zq25xK9fLm2w"] {
        check_gone(&named, password);
    }
    let keys = [
        "API_KEY_2={}",
        "stripe_key: {}",
        "https://example.com/a?key={}",
        "subscriptionKey = \"{}\"",
        "Secret Access Key [None]: {}",
        "Authorization: {}",
        "Authorization: Bot {}",
        "Cookie: session={}",
        "https://{}@example.com/a.git",
        "Datadog key {}",
        "https://example.com/weather?q=Oslo&appid={}",
    ];
    for key in [&random(32), "e4fb440034d6608697a8d41bed440e50"] {
        check_gone(&keys, key);
    }
    for password in ["ab/cd9(ef", "a&b9cdefg", "pa(ss/wo&rd"] {
        check_gone(&["postgres://app:{}@db/main", "password: {}", "DB_PASSWORD={}"], password);
    }
}

#[test]
fn what_looks_like_a_password_is_masked_near_any_word_for_access() {
    let templates = [
        "wifi pw {}",
        "Guest wifi: HomeNet / {}",
        "login: admin / {}",
        "router creds admin:{}",
        "Log in with kari and {}",
        "p/w: {}",
        "variable \"db_password\" {\n  default = \"{}\"\n}",
        "smtp.login(\"kari@example.com\", \"{}\")",
        "requirepass {}",
        "WIFI:T:WPA;S:Home;P:{};;",
        "echo \"kari:{}\" | chpasswd",
        "keytool -list -storepass {}",
        "ConvertTo-SecureString \"{}\" -AsPlainText",
    ];
    for password in ["Otter26jam0", "Summer2024!", "Zq25xK9fLm2w"] {
        check_gone(&templates, password);
    }
}

#[test]
fn a_list_under_the_title_passwords_loses_its_values_and_keeps_its_names() {
    assert_eq!(
        mask(
            "## Passwords\n\n- Netflix: popcorn!81\n- Bank: Vault#2291\n- Gym: ask Ana\n\n## Cars\n\n- Plate: AB-12345"
        )
        .text,
        "## Passwords\n\n- Netflix: [masked-password]\n- Bank: [masked-password]\n- Gym: ask Ana\n\n## Cars\n\n- Plate: AB-12345"
    );
}

#[test]
fn a_secret_with_no_label_is_known_by_its_shape() {
    let key = "LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVktLS0tLQpNSUlFcEFJQkFBS0NBUUVBcTdaazJMbTlYdzRSdDhCbg==";
    check_gone(&["    client-key-data: {}", "data:\n  tls.key: {}", "{}"], key);
    for token in [format!("acme_{}", random(24)), random(40).to_lowercase(), "T7#kq!Zw2$mB9x".into()] {
        check_gone(&["Try {} there.", "- `{}`"], &token);
    }
    let phrase = "witch collapse practice feed shame open despair creek road again ice least";
    check_gone(&["{}", "In the drawer: {}."], phrase);
    check_gone(&["Recovery codes:\n\n- 81f3a-c92d0\n- {}\n- 5e7b1-0a6fd"], "d40c7-9be12");
    check_gone(&["BitLocker recovery key: {}"], "505561-304451-118712-641003-220946-093115-487200-356609");
}

#[test]
fn names_paths_and_public_ids_are_not_taken_for_random() {
    for text in [
        "Pass to `runEnableWithStrategy()` and set XMLHttpRequestUpload, or x86_64-unknown-linux-gnu",
        " README.md | 35 +++++++++++++++++++++++++++++++++++",
        "git show entire/sessions:8c/cdd0fbae20/",
        "cd /var/folders/gz/h7sjhvz13cb0gcrzzcncqtyw0000gn/T/",
        "https://docs.google.com/document/d/1qpyC0XzvTcKT6EISywvqESX3A0MwQoFDE8p-Bll4hps/edit#heading=h.s5fol49dyt8q",
        "https://www.youtube.com/watch?v=dQw4w9WgXcQ&list=PLtG4zc89ZUfGJT_59uT8vRZJltctlGjdy",
        "idempotency key: 550e8400-e29b-41d4-a716-446655440000",
        "Password manager: KeePassXC2",
        "Passwords are hashed with Argon2id and PBKDF2-HMAC-SHA256.",
        "Run `entire help` - verify help command still works\n- Run `entire help -t` - verify hidden tree flag still works",
        "login: admin, wifi: HomeNet, user: Base64url",
        "second pass: cleanup; tests pass: 12",
        "Donaudampfschifffahrtsgesellschaft and Szczebrzeszyn",
    ] {
        assert_eq!(mask(text).text, text);
    }
}

#[test]
fn only_a_closed_span_takes_its_sentences_out_of_history() {
    assert_eq!(mask("<private>One. Two.</private> Three. <private>Four. Five.").private.len(), 2);
}

#[test]
fn a_value_that_stands_apart_from_its_name_is_masked() {
    for text in [
        "password: |\n  Zq25xK9fLm2w",
        r#"{"name":"DB_PASSWORD","value":"Zq25xK9fLm2w"}"#,
        r#""api_keys":["Zq25xK9fLm2w"]"#,
        "gh secret set TOKEN --body Zq25xK9fLm2w",
        "echo Zq25xK9fLm2w | sudo -S ls",
    ] {
        assert!(!mask(text).text.contains("Zq25"), "{text}");
    }
}
