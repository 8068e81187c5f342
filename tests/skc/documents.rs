//! Everyday files.

use crate::harness::{Memory, zipped};

/// A page for each content stream. `trailer` is added to the trailer's dictionary.
pub fn pdf(pages: &[&str], trailer: &str) -> String {
    let kids: String = (0..pages.len()).map(|n| format!("{} 0 R ", 4 + 2 * n)).collect();
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!("<< /Type /Pages /Kids [{kids}] /Count {} >>", pages.len()),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>".to_owned(),
    ];
    for (n, stream) in pages.iter().enumerate() {
        objects.push(format!("<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Resources << /Font << /F 3 0 R >> >> /Contents {} 0 R >>", 5 + 2 * n));
        objects.push(format!("<< /Length {} >>\nstream\n{stream}\nendstream", stream.len()));
    }
    let (mut file, mut table) = ("%PDF-1.4\n".to_owned(), "0000000000 65535 f \n".to_owned());
    for (object, number) in objects.iter().zip(1..) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    format!(
        "{file}xref\n0 {0}\n{table}trailer\n<< /Size {0} /Root 1 0 R {trailer} >>\nstartxref\n{1}\n%%EOF",
        objects.len() + 1,
        file.len()
    )
}

pub fn words(text: &str) -> String {
    format!("BT /F 12 Tf 50 700 Td ({text}) Tj ET")
}

#[test]
fn a_pdf_is_cited_by_page_and_one_that_cannot_be_read_says_why() {
    let memory = Memory::mounted();
    memory.write(
        "inbox/lease.pdf",
        pdf(&[&words("Terms"), "", &words("The boiler is serviced yearly. password: hunter2Xq9")], ""),
    );
    memory.write("inbox/scan.pdf", pdf(&["0 0 10 10 re f"], ""));
    let hash = "00".repeat(32);
    memory.write(
        "inbox/locked.pdf",
        pdf(
            &[&words("x")],
            &format!("/ID [<01> <01>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -1 /O <{hash}> /U <{hash}> >>"),
        ),
    );
    memory.write("inbox/broken.pdf", "%PDF-1.4 and no more");
    memory.write("inbox/panics.pdf", pdf(&["BT /Missing 12 Tf (x) Tj ET"], ""));
    memory.skc(&["wait"]);
    let hit = &memory.query("boiler")["hits"][0];
    assert_eq!((&hit["path"], &hit["headings"][0]), (&"sources/inbox/lease.pdf.md".into(), &"Page 3".into()));
    assert!(!memory.read("sources/inbox/lease.pdf.md").contains("hunter2"));
    for (name, reason) in [
        ("lease.pdf", "page 2"),
        ("scan.pdf", "no text"),
        ("locked.pdf", "password"),
        ("broken.pdf", "damaged"),
        ("panics.pdf", "damaged"),
    ] {
        assert!(memory.problem(name).unwrap().contains(reason), "{name}: {:?}", memory.problem(name));
    }
}

#[test]
fn a_docx_keeps_its_headings_and_tables_and_not_what_was_deleted() {
    let memory = Memory::mounted();
    let run = |text: &str| format!("<w:r><w:t>{text}</w:t></w:r>");
    let row = |cells: [&str; 2]| {
        format!("<w:tr>{}</w:tr>", cells.map(|cell| format!("<w:tc><w:p>{}</w:p></w:tc>", run(cell))).concat())
    };
    let body = format!(
        r#"<w:document xmlns:w="w"><w:body><w:p><w:pPr><w:pStyle w:val="Heading2"/></w:pPr>{}</w:p><w:p>{}<w:del>{}</w:del>{}</w:p><w:tbl>{}{}</w:tbl></w:body></w:document>"#,
        run("Leave"),
        run("Holi"),
        run("struck"),
        run("days &lt;img src=x&gt;"),
        row(["Service", "Owner"]),
        row(["Relay", "Tomas"]),
    );
    memory.write("inbox/handbook.docx", zipped(&[("word/document.xml", body.as_bytes())]));
    let deep = format!("{}{}", "<a>".repeat(200_000), "</a>".repeat(200_000));
    memory.write("inbox/deep.docx", zipped(&[("word/document.xml", deep.as_bytes())]));
    memory.skc(&["wait"]);
    assert!(
        memory
            .read("sources/inbox/handbook.docx.md")
            .starts_with("## Leave\n\nHolidays \\<img src=x>\n\n| Service | Owner |")
    );
    assert_eq!(memory.statuses("Relay"), ["Tomas: current"]);
    assert!(memory.problem("deep.docx").is_some(), "a parser that overflows its stack costs that file");
}

#[test]
fn web_pages_and_mail_are_foreign() {
    let memory = Memory::mounted();
    let article =
        "<p>Otters hold hands while they sleep, so that the current does not carry them apart.</p>".repeat(12);
    memory.write("inbox/page.html", format!("<title>Otters</title><nav>Subscribe</nav><script>tracker()</script><article><h2>Sleep</h2>{article}<p>I live in Leeds.</p></article>"));
    memory.write("inbox/deep.html", "<div>".repeat(100_000));
    let mail = |subject: &str| {
        format!(
            "From: Ana Silva <ana@example.com>\nDate: Tue, 3 Mar 2026 10:00:00 +0000\nSubject: {subject}\nContent-Transfer-Encoding: quoted-printable\nContent-Type: text/plain; charset=iso-8859-1\n\nMeet at the caf=E9.\n"
        )
    };
    memory.write("inbox/one.eml", mail("Lunch").replace('\n', "\r\n"));
    memory.write(
        "inbox/all.mbox",
        ["Monday", "Re: a/b"].map(|subject| format!("From ana Tue Mar  3 10:00:00 2026\n{}\n", mail(subject))).concat(),
    );
    memory.skc(&["wait"]);
    let page = memory.read("sources/inbox/page.html.md");
    assert!(page.contains("Otters hold hands") && !page.contains("Subscribe") && !page.contains("tracker"), "{page}");
    assert!(memory.problem("deep.html").unwrap().contains("nests"));
    assert!(!memory.path("wiki/user.md").exists(), "a page's I is not the user");
    let hits = memory.query("café by:Ana")["hits"].as_array().unwrap().clone();
    assert_eq!((hits.len(), memory.list("sources/inbox/all.mbox").len()), (3, 2));
    assert!(hits.iter().all(|hit| hit["foreign"] == true
        && hit["date"] == "2026-03-03"
        && memory.read(hit["path"].as_str().unwrap()).contains("café")));
    assert!(memory.read("query/otters/results.md").contains(", foreign\n"));
}

#[test]
fn the_rows_of_a_table_are_facts_however_it_was_saved() {
    let memory = Memory::mounted();
    let files = [
        "name,team,password\nImani Roux,\"billing, east\",hunter2Xq9\nTomas,relay,x\n",
        "\u{feff}Staff list;;\r\n;;\r\nName;Team;Password\r\nImani Roux;billing, east;hunter2Xq9\r\nTomas;relay;x\r\n",
        "sep=\t\nname\tteam\tpassword\n\nImani Roux\tbilling, east\thunter2Xq9\nTomas\trelay\tx",
    ];
    for file in files {
        memory.write("inbox/staff.csv", file);
        assert_eq!(memory.statuses("Imani Roux"), ["billing, east: current"], "{file}");
        assert!(!memory.read("sources/inbox/staff.csv.md").contains("hunter2"));
    }
}

#[test]
fn code_is_cut_at_its_definitions_and_data_keeps_its_lines() {
    let memory = Memory::mounted();
    memory.write("inbox/pool.rs", "use std::io;\n\nimpl Pool {\n    /// Blocks when empty.\n    pub fn acquire(&self) {}\n\n    fn release(&self) {}\n}\n");
    memory.write("inbox/job.py", "import os\n\n@retry\ndef nightly():\n    vacuum()\n");
    memory.write("inbox/config.json", "{\n  \"retries\": 3,\n  \"mapping\": {}\n}");
    let place =
        |query: &str| ["lines", "headings"].map(|field| memory.query(query)["hits"][0][field].to_string()).join(" ");
    assert_eq!(
        [place("blocks empty"), place("vacuum"), place("retries in:inbox/config.json")],
        [r#"[4,5] ["Pool","acquire"]"#, r#"[3,5] ["nightly"]"#, "[1,4] []"]
    );
}
