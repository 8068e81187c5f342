//! Spreadsheets, slides, books, notebooks and mailboxes. A child process can't run here, so each parser is called directly.

use std::io::Cursor;

use serde_json::json;

use super::harness::{docx, zipped};
use crate::{
    formats::{DocumentStream, Extracted, Format, MAX_FILE_BYTES, Reader, SkipReason, documents::mail::Mailbox},
    model::DocPath,
};

fn extract(extension: &str, bytes: &[u8]) -> Result<Extracted, SkipReason> {
    match Format::of(&DocPath::new(&format!("inbox/a.{extension}")))?.reader {
        Reader::Text(extract) | Reader::Isolated(extract) => extract(bytes),
        _ => panic!("{extension} is read as a stream"),
    }
}

/// Returns the lines of the converted file, without blank lines and the rules of tables.
fn read(extension: &str, bytes: impl AsRef<[u8]>) -> String {
    let text = extract(extension, bytes.as_ref()).unwrap().content.text;
    text.lines().filter(|line| !line.is_empty() && !line.starts_with("|---")).collect::<Vec<_>>().join("\n")
}

fn package(parts: &[(&str, &str)]) -> Vec<u8> {
    zipped(&parts.iter().map(|(path, text)| (*path, text.as_bytes())).collect::<Vec<_>>())
}

/// Each link is its id, its kind and its target.
fn links(links: &[(&str, &str, &str)]) -> String {
    let types = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |&(id, kind, target)| format!(r#"<Relationship Id="{id}" Type="{types}/{kind}" Target="{target}"/>"#);
    format!("<Relationships>{}</Relationships>", links.iter().map(link).collect::<String>())
}

#[test]
fn a_table_is_the_same_under_titles_and_among_empty_rows_and_columns() {
    let table = "| Service | Owner | Team | Cost |\n| Relay | Ana | mail | 12 |\n| Tern | Bo | web | 30 |";
    for (file, titles) in [
        ("Service,Owner,Team,Cost\nRelay,Ana,mail,12\nTern,Bo,web,30", ""),
        ("\r\n,Service,Owner,,Team,Cost,\r\n\r\n,Relay,Ana,,mail,12,\r\n,,,\r\n,Tern,Bo,,web,30,\r\n", ""),
        ("Costs,,,\nService,Owner,Team,Cost\nRelay,Ana,mail,12\nTern,Bo,web,30", "Costs\n"),
        (",Costs,,\nService,Owner,Team,Cost\nRelay,Ana,mail,12\nTern,Bo,web,30", "Costs\n"),
        ("By,Cy\n\nService,Owner,Team,Cost\nRelay,Ana,mail,12\nTern,Bo,web,30", "|  |  |\n| By | Cy |\n"),
        (
            "a,b\nc,d,,e\nService,Owner,Team,Cost\nRelay,Ana,mail,12\nTern,Bo,web,30",
            "|  |  |\n| a | b |\n|  |  |  |\n| c | d | e |\n",
        ),
        ("Service,Owner,Team,Cost\nRelay,Ana,mail,12\nService,Owner,Team,Cost\nTern,Bo,web,30", ""),
    ] {
        assert_eq!(read("csv", file), format!("{titles}{table}"), "{file}");
    }
}

#[test]
fn a_table_has_no_header_row_or_one_or_two() {
    for (file, header) in [
        ("Service,Cost,\n,2025,2026\nRelay,10,12\nTern,30,31", "| Service | Cost 2025 | Cost 2026 |"),
        (",Cost,\nService,2025,2026\nRelay,10,12\nTern,30,31", "| Service | Cost 2025 | Cost 2026 |"),
        ("Service,Cost,Cost\nService,2025,2026\nRelay,10,12", "| Service | Cost 2025 | Cost 2026 |"),
        (",Cost,,\nService,Low,High,Owner\nRelay,10,12,Ana", "| Service | Cost Low | Cost High | Owner |"),
        ("Service,Cost\n,EUR\nRelay,10\nTern,30", "| Service | Cost EUR |"),
        ("Service,2025,2026\nRelay,10,12\nTern,30,31", "| Service | 2025 | 2026 |"),
        ("Service,Cost\nRelay,unknown\nTern,30\nWren,31", "| Service | Cost |"),
        ("Name,Team\nAna,mail\nBo,web", "| Name | Team |"),
        ("Relay,10,2026-01-02\nTern,30,2026-01-03", "|  |  |  |"),
        ("Ana,mail\nBo,web\nCy,mail", "|  |  |"),
        ("Name,Team\nAna,mail\nBo,web,away", "| Name | Team |  |"),
    ] {
        assert_eq!(read("csv", file).lines().next(), Some(header), "{file}");
    }
}

#[test]
fn tables_that_share_a_sheet_keep_their_own_headers() {
    let (first, second) = ("| Service | Cost |\n| Relay | 10 |", "| Name | Team |\n| Ana | mail |\n| Bo | web |");
    let stacked = "Service,Cost\r\nRelay,10\r\n\r\nStaff\r\nName,Team\r\nAna,mail\r\nBo,web\r\n\r\nDraft only";
    assert_eq!(read("csv", stacked), format!("{first}\nStaff\n{second}\nDraft only"));
    assert_eq!(read("csv", "Service,Cost,,Name,Team\nRelay,10,,Ana,mail\n,,,Bo,web"), format!("{first}\n{second}"));
}

#[test]
fn a_column_of_passwords_is_masked_in_every_layout() {
    for file in [
        "Name,Password,Note\nAna,marmalade\nBo,x,y,z\nCy,marmalade,new",
        "Name,Password,\n,old,new\nAna,marmalade,marmalade",
        "user,password\nadmin,password\nBo,marmalade",
        "Name,Team\nAna,mail\n\nSite,Password\nbank,marmalade",
    ] {
        assert!(!read("csv", file).contains("marmalade"), "{}", read("csv", file));
    }
}

#[test]
fn a_table_that_is_mostly_gaps_is_refused_before_it_fills_the_memory() {
    let cells = r#"<row r="1"><c r="A1"><v>1</v></c><c r="B1"><v>1</v></c></row>"#.to_owned();
    let wide = format!("<row>{}</row>", "<c><v>1</v></c>".repeat(16_384));
    let far = |row| format!(r#"<row r="{row}"><c r="A{row}"><v>1</v></c><c r="XFD{row}"><v>1</v></c></row>"#);
    let rows = cells + &wide + &(3..2000).map(far).collect::<String>();
    assert!(matches!(extract("xlsx", &xlsx(&rows, "")), Err(SkipReason::TableTooLarge(_))));
}

/// The styles from 1 are a date, a percentage, euros and a code of five digits. The second sheet is hidden.
fn xlsx(rows: &str, after_rows: &str) -> Vec<u8> {
    let styles = r##"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="#,##0.00\ [$€-407];[Red]0"/>
        <numFmt numFmtId="165" formatCode="00000"/></numFmts><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/>
        <xf numFmtId="9"/><xf numFmtId="164"/><xf numFmtId="165"/></cellXfs></styleSheet>"##;
    let book = r#"<workbook xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"><sheets>
        <sheet name="Costs" r:id="a"/><sheet name="Old" state="hidden" r:id="b"/></sheets></workbook>"#;
    let sheets = links(&[("a", "worksheet", "worksheets/a.xml"), ("b", "worksheet", "worksheets/b.xml")]);
    package(&[
        ("_rels/.rels", &links(&[("a", "officeDocument", "xl/workbook.xml")])),
        ("xl/workbook.xml", book),
        ("xl/_rels/workbook.xml.rels", &sheets),
        ("xl/styles.xml", styles),
        ("xl/worksheets/a.xml", &format!("<worksheet><sheetData>{rows}</sheetData>{after_rows}</worksheet>")),
        ("xl/worksheets/b.xml", "<worksheet><sheetData><row><c><v>7</v></c></row></sheetData></worksheet>"),
    ])
}

#[test]
fn a_workbook_shows_its_values_as_excel_does() {
    let words = |text: &str| format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#);
    let numbers = |values: [&str; 5]| -> String {
        values.iter().enumerate().map(|(style, value)| format!(r#"<c s="{style}"><v>{value}</v></c>"#)).collect()
    };
    let rows = format!(
        r#"<row>{}</row><row>{}{}</row><row><c/>{}</row><row r="1048576"><c r="XFD1048576"><v>9</v></c></row>"#,
        ["Service", "Load", "Since", "Share", "Cost", "Code"].map(words).concat(),
        words("Relay"),
        numbers(["0.30000000000000004", "46082", "0.25", "1250.5", "501"]),
        numbers(["2", "46082.5", "1", "-1.005", "0"]),
    );
    assert_eq!(
        read("xlsx", xlsx(&rows, r#"<mergeCells><mergeCell ref="A2:A3"/></mergeCells>"#)),
        "## Costs\n| Service | Load | Since | Share | Cost | Code |\n\
         | Relay | 0.3 | 2026-03-01 | 25% | 1,250.50 € | 00501 |\n\
         | Relay | 2 | 2026-03-01 12:00 | 100% | -1.01 € | 00000 |\n9\n## Old (hidden)\n|  |\n| 7 |"
    );
}

#[test]
fn an_opendocument_sheet_repeats_and_merges_its_cells() {
    let content = r#"<document-content><style name="h"><table-properties display="false"/></style>
        <table name="Costs" style-name="h">
        <table-row><table-cell><p>Service</p></table-cell><table-cell><p>Since</p></table-cell></table-row>
        <table-row><table-cell number-rows-spanned="2"><p>Relay</p></table-cell>
            <table-cell date-value="2026-03-01T00:00:00"><p>01.03.26</p></table-cell></table-row>
        <table-row><covered-table-cell/><table-cell value="0.25" number-columns-repeated="2"><p>25%</p></table-cell></table-row>
        <table-row number-rows-repeated="1000000"><table-cell number-columns-repeated="16384"/></table-row>
        <table-row><table-cell number-columns-repeated="16000"/><table-cell><p>far</p></table-cell></table-row>
        </table></document-content>"#;
    assert_eq!(
        read("ods", package(&[("content.xml", content)])),
        "## Costs (hidden)\n| Service | Since |  |\n| Relay | 2026-03-01 |\n| Relay | 25% | 25% |\nfar"
    );
}

#[test]
fn slides_come_in_the_order_of_the_show_with_their_notes() {
    let shape = |role: &str, text: &str| {
        format!("<sp><nvSpPr><nvPr><ph {role}/></nvPr></nvSpPr><txBody><p><r><t>{text}</t></r></p></txBody></sp>")
    };
    let table = "<tbl><tr><tc><p><t>A</t></p></tc></tr><tr><tc><p><t>b</t></p></tc></tr></tbl>";
    let order = r#"<presentation xmlns:r="r"><sldIdLst><sldId id="1" r:id="b"/><sldId id="2" r:id="gone"/>
        <sldId id="3" r:id="a"/></sldIdLst></presentation>"#;
    let notes = shape(r#"type="body""#, "Go slowly.") + &shape(r#"type="sldNum""#, "1");
    let file = package(&[
        ("ppt/presentation.xml", order),
        ("ppt/_rels/presentation.xml.rels", &links(&[("a", "slide", "s/1.xml"), ("b", "slide", "/ppt/s/2.xml")])),
        ("ppt/s/1.xml", &format!(r#"<sld show="0">{table}</sld>"#)),
        ("ppt/s/2.xml", &format!("<sld>{}{}</sld>", shape("", "Ship it"), shape(r#"type="title""#, "Plan"))),
        ("ppt/s/_rels/2.xml.rels", &links(&[("n", "notesSlide", "../n/1.xml")])),
        ("ppt/n/1.xml", &format!("<notes>{notes}</notes>")),
    ]);
    let expected = "## Slide 1: Plan\n- Ship it\n### Speaker notes\nGo slowly.\n## Slide 3 (hidden)\n| A |\n| b |";
    assert_eq!(read("pptx", &file), expected);
    assert_eq!(extract("pptx", &file).unwrap().warnings, ["slide 2 is damaged, and was not read in full"]);
}

#[test]
fn an_opendocument_text_keeps_its_structure_and_not_what_was_deleted() {
    let content = r#"<document-content><style name="T1"><text-properties text-line-through-style="solid"/></style>
        <body><tracked-changes><p>deleted</p></tracked-changes><h outline-level="2">Leave</h>
        <p>Ask<s/><span style-name="T1">Bo</span> Ana<note><note-citation>1</note-citation>
        <note-body><p>By mail.</p></note-body></note><annotation><creator>Cy</creator><p>Why?</p></annotation></p>
        <list><list-item><p>one</p><list><list-item><p>two</p></list-item></list></list-item></list>
        </body></document-content>"#;
    assert_eq!(
        read("odt", package(&[("content.xml", content)])),
        "## Leave\nAsk ~~Bo~~ Ana\n- one\n  - two\n## Footnotes\nBy mail.\n## Comments\n> Why?"
    );
}

/// The book says that the part `encrypted` is encrypted.
fn epub(encrypted: &str) -> Vec<u8> {
    let description = r#"<package><title>Otters</title><item id="a" href="a.xhtml"/><item id="z" href="z%201.xhtml"/>
        <spine><itemref idref="z"/><itemref idref="a"/></spine></package>"#;
    package(&[
        ("META-INF/container.xml", r#"<container><rootfile full-path="b/book.opf"/></container>"#),
        ("META-INF/encryption.xml", &format!(r#"<encryption><CipherReference URI="{encrypted}"/></encryption>"#)),
        ("b/book.opf", description),
        ("b/a.xhtml", "<html><body><p>Last.</p><aside>A note.</aside></body></html>"),
        ("b/z 1.xhtml", r#"<html><head><title/><script src="a.js"/></head><body><h1>First</h1></body></html>"#),
    ])
}

#[test]
fn a_book_is_read_along_its_spine_unless_it_has_drm() {
    assert_eq!(read("epub", epub("b/font.otf")), "---\ntitle: \"Otters\"\n---\n# First\nLast.\nA note.");
    assert_eq!(extract("epub", &epub("b/a.xhtml")).unwrap_err(), SkipReason::Drm);
}

#[test]
fn a_notebook_keeps_its_words_code_and_errors_and_no_image() {
    let notebook = json!({"cells": [
        {"cell_type": "markdown", "source": ["# Load\n", "![A plot](data:image/png;base64,iVBORw0KGgo=)"]},
        {"cell_type": "markdown", "source": "```open"},
        {"cell_type": "code", "source": "# sum\n1 / 0", "outputs": [
            {"output_type": "display_data", "data": {"image/png": "iVBORw0KGgo=", "text/plain": "<Figure>"}},
            {"output_type": "execute_result", "data": {"text/plain": ["42"]}},
            {"output_type": "error", "ename": "ZeroDivisionError", "evalue": "by zero", "traceback": ["frames"]},
        ]},
    ]});
    assert_eq!(
        read("ipynb", notebook.to_string()),
        "# Load\nA plot\n\\```open\n~~~\n# sum\n1 / 0\n~~~\n~~~\n[Output]\n42\n~~~\n\
         ~~~\n[Error]\nZeroDivisionError: by zero\n~~~"
    );
}

#[test]
fn a_long_output_is_masked_before_it_is_cut() {
    let output = format!("{}ghp_Zq9xK2mB7vLp4RtY8wNc3HdF6sJa1GeU5oXi {}", "a ".repeat(495), "b ".repeat(5000));
    let cell = json!({"cell_type": "code", "input": "run()", "outputs": [{"output_type": "stream", "text": output}]});
    let text = read("ipynb", json!({"worksheets": [{"cells": [cell]}]}).to_string());
    assert!(text.contains("run()") && text.contains("cut short") && text.len() < 1100, "{text}");
    assert!(!text.contains("ghp_"), "{text}");
}

#[test]
fn a_docx_is_read_whole_wherever_its_body_and_rows_are() {
    let row = |text: &str| format!("<tr><sdt><sdtContent><tc><p><r><t>{text}</t></r></p></tc></sdtContent></sdt></tr>");
    let table = format!("<tbl>{}<sdt><sdtContent>{}</sdtContent></sdt></tbl>", row("Service"), row("Relay"));
    let file = package(&[
        ("_rels/.rels", &links(&[("a", "officeDocument", "/word/document2.xml")])),
        ("word/document2.xml", &format!("<document><sdt><sdtContent>{table}</sdtContent></sdt></document>")),
    ]);
    assert_eq!(read("docx", file), "| Service |\n| Relay |");

    let struck = |text: &str| format!("<w:r><w:rPr><w:strike/></w:rPr><w:t>{text}</w:t></w:r>");
    let paragraph = format!("<w:p><w:r><w:t>Sign with ~~~~ </w:t></w:r>{}{}</w:p>", struck("al"), struck("ways"));
    assert_eq!(read("docx", docx(&paragraph)), "Sign with ~~~~ ~~always~~");
}

#[test]
fn only_a_separator_starts_a_message() {
    let body = "From what I hear\nNote: it works.\n\nFrom 10:00 to 11:00\n>From Ana\n";
    let separators = ["ana@example.com Tue Mar  3 10:00:00 2026", "1@xxx Tue Mar 03 10:00:00 +0000 2026", "-"];
    let file = separators.map(|line| format!("From {line}\nSubject: {line}\n\n{body}\n{line}\n")).concat();
    for file in [file.clone(), format!("\u{feff}{}", file.replace('\n', "\r\n"))] {
        let mut mailbox = Mailbox::new(Box::new(Cursor::new(file)));
        let messages: Vec<_> = std::iter::from_fn(|| mailbox.next().unwrap()).collect();
        assert_eq!(messages.len(), 3);
        assert!(messages.iter().all(|message| message.content.text.contains(&body.replace('>', ""))));
    }
}

#[test]
fn a_bad_locked_or_oversized_file_gives_its_reason() {
    let locked: Vec<u8> = "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let locked = [b"\xd0\xcf\x11\xe0", locked.as_slice()].concat();
    for (extension, part) in [
        ("xlsx", "xl/workbook.xml"),
        ("xlsb", "xl/workbook.bin"),
        ("ods", "content.xml"),
        ("odt", "content.xml"),
        ("pptx", "ppt/presentation.xml"),
        ("epub", "META-INF/container.xml"),
    ] {
        let mut file = package(&[(part, "<a/>")]);
        for bad in [b"no zip", &file[..file.len() / 2]] {
            assert!(matches!(extract(extension, bad), Err(SkipReason::Damaged(_))), "{extension}");
        }
        assert_eq!(extract(extension, &locked).unwrap_err(), SkipReason::Locked);

        // A part's unzipped size is 24 bytes into its record in the zip's directory.
        let size = memchr::memmem::rfind(&file, b"PK\x01\x02").unwrap() + 24;
        file[size..size + 4].copy_from_slice(&(MAX_FILE_BYTES as u32 + 1).to_le_bytes());
        assert_eq!(extract(extension, &file).unwrap_err(), SkipReason::UnzipsTooLarge(128), "{extension}");
    }
    let encrypted = package(&[("META-INF/manifest.xml", "<manifest:encryption-data/>")]);
    assert_eq!(extract("odt", &encrypted).unwrap_err(), SkipReason::Locked);
    for (extension, bad) in [("xls", b"\xd0\xcf\x11\xe0 cut".as_slice()), ("ipynb", b"{\"cells\": ["), ("ipynb", b"{}")]
    {
        assert!(matches!(extract(extension, bad), Err(SkipReason::Damaged(_))), "{extension}");
        let format = Format::of(&DocPath::new(&format!("inbox/a.{extension}"))).unwrap();
        assert_eq!(format.check_size(MAX_FILE_BYTES + 1), Err(SkipReason::TooLarge(128)));
    }
}
