//! Text is read and found however it is encoded, escaped or marked.

use encoding_rs::{GBK, SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};

use super::harness::Memory;
use crate::formats::{SkipReason, decode, documents::recognised::page_text};

fn decoded(bytes: &[u8]) -> Result<(String, Vec<String>), SkipReason> {
    let mut warnings = Vec::new();
    Ok((decode(bytes, &mut warnings)?.into_owned(), warnings))
}

#[test]
fn legacy_encodings_read_as_the_clean_file() {
    let memory = Memory::new();
    for (encoding, text) in [
        (WINDOWS_1252, "Service,Owner\r\nRelay,Inês Müller\r\nCafé,José Peña – €5\r\n"),
        (WINDOWS_1251, "Service,Owner\r\nПочтовый сервер,Мария Иванова\r\nОплата счетов,Павел Смирнов\r\n"),
        (GBK, "Service,Owner\r\n邮件服务器,王小明\r\n我们的支付系统,负责人是李华\r\n"),
        (SHIFT_JIS, "Service,Owner\r\nメールのサーバー,田中さんが担当しています\r\n"),
    ] {
        memory.write("inbox/clean/owners.csv", text);
        memory.write("inbox/saved/owners.csv", encoding.encode(text).0);
        memory.skc(&["wait"]);
        assert_eq!(memory.read("sources/inbox/saved/owners.csv.md"), memory.read("sources/inbox/clean/owners.csv.md"));
    }
    assert!(decoded(b"un caf\xe9 noir").unwrap().1[0].contains("windows-1252, which is a guess"));
}

#[test]
fn one_bad_byte_costs_one_character_and_a_binary_file_is_skipped() {
    let (text, warnings) = decoded(&["Inês ".as_bytes(), b"\xff", " Müller".as_bytes()].concat()).unwrap();
    assert_eq!(text, "Inês \u{fffd} Müller");
    assert!(warnings[0].contains("not UTF-8"));
    assert_eq!(decoded(b"The boiler is ser\0viced.\n").unwrap(), ("The boiler is serviced.\n".into(), Vec::new()));

    let mut random = fastrand::Rng::with_seed(1);
    let without_nul: Vec<u8> = (0..400).map(|_| random.u8(1..)).collect();
    let utf16: Vec<u8> = "no byte-order mark".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [&without_nul[..], &utf16, b"\x7fELF\0\0", b"\0\x9f\x92\x96"] {
        assert_eq!(decoded(bytes), Err(SkipReason::Binary));
    }
}

#[test]
fn words_are_found_through_escapes_marks_and_digits() {
    let memory = Memory::new();
    let json = r#"{"at": "caf\u00e9 \ud83c\udf31 \ud83c", "in": "C:\\u0041 \u0022\u000a", "p\u0061ssword": "hunter\u0032Xq9"}"#;
    memory.write("inbox/place.json", json);
    memory.write("inbox/book.md", "סֵפֶר");
    memory.write("inbox/name.md", "أَحْمَد");
    memory.write("inbox/account.md", "Log in as guest7operator.");
    for (query, file) in [("café", "place.json"), ("ספר", "book.md"), ("احمد", "name.md"), ("operator", "account.md")]
    {
        let found = memory.found(query);
        assert!(found.len() == 1 && found[0].contains(file), "{query}: {found:?}");
    }
    let shown = memory.read(&memory.hits("café", "path")[0]);
    assert_eq!(shown, r#"{"at": "café 🌱 \ud83c", "in": "C:\\u0041 \"\n", "password": "[masked-password]"}"#);
}

#[test]
fn embedded_images_give_no_passages_and_lines_keep_their_numbers() {
    let memory = Memory::new();
    let payload = "iVBORw0KGgo+AAAA/SUhEUgAA".repeat(1800);
    let wrapped = format!("{}\n", &payload[..76]).repeat(3);
    let image = |payload: &str| format!("![](data:image/png;base64,{payload})\n");
    memory.write("inbox/images.md", image(&payload) + "\n" + &image(&payload));
    assert_eq!(memory.status()["passages"], 0);

    memory.write("inbox/trip.md", image(&(wrapped + "AAAA")) + "Kayaks start with data:text/plain;base64,SGk= here.\n");
    assert_eq!(
        memory.read("sources/inbox/trip.md"),
        "![](\n\n\n)\nKayaks start with data:text/plain;base64,SGk= here.\n"
    );
}

#[test]
fn words_that_ocr_is_unsure_of_are_no_text() {
    let page = |words: &[(u8, u8, &str)]| {
        let row =
            |(block, sure, text): &(u8, u8, &str)| format!("5\t1\t{block}\t1\t1\t1\t0\t0\t9\t9\t{sure}\t{text}\n");
        page_text(&format!("1\t1\t0\t0\t0\t0\t0\t0\t9\t9\t-1\t\n{}", words.iter().map(row).collect::<String>()))
            .unwrap()
    };
    assert_eq!(
        page(&[(1, 96, "Boiler"), (1, 40, "B7"), (1, 93, "serviced"), (2, 31, "wsx")]),
        "Boiler B7 serviced\n\n"
    );
    assert_eq!(page(&[(1, 91, "a"), (2, 88, "ee"), (3, 95, " "), (4, 62, "Sas"), (5, 90, "—_—")]), "");
}
