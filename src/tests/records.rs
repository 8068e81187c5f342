//! Chats among people, captions, calendars, contacts, org-mode and Notion's export.

use std::fs::{self, File};

use serde_json::json;

use super::harness::{Memory, zipped};
use crate::{
    formats::{
        MAX_FILE_BYTES, Reader,
        documents::records::{calendar, contacts},
        reader_of,
    },
    model::DocPath,
};

const TOKEN: &str = "ghp_Zq9xK2mB7vLp4RtY8wNc3HdF6sJa1GeU5oXi";

/// Returns the lines that `sources/` shows for a document of the inbox, without the blank ones.
fn shown(memory: &Memory, name: &str) -> Vec<String> {
    let text = memory.read(&format!("sources/inbox/{name}.md"));
    text.lines().filter(|line| !line.is_empty()).map(str::to_owned).collect()
}

fn read(name: &str, text: &str) -> Vec<String> {
    let memory = Memory::new();
    memory.write(&format!("inbox/{name}"), text);
    shown(&memory, name)
}

#[test]
fn an_android_chat_has_turns_and_takes_the_order_of_its_dates_from_the_whole_file() {
    let chat = format!(
        "3/4/26, 9:05\u{202f}PM - Ana changed the subject to \"Trip: Oslo\"\r\n\
         3/4/26, 9:06\u{202f}PM - Ana Ruiz: Bring:\r\n{TOKEN}\r\n\
         3/4/26, 9:07\u{202f}PM - Bo: <Media omitted>\r\n\
         3/14/26, 12:10\u{202f}AM - Bo:\u{a0}Booked. <This message was edited>\r\n"
    );
    assert_eq!(
        read("trip.txt", &chat),
        [
            "## system, 2026-03-04 21:05 (turn 1)",
            "> Ana changed the subject to \"Trip: Oslo\"",
            "## Ana Ruiz, 2026-03-04 21:06 (turn 2)",
            "> Bring:",
            "> [masked-token]",
            "## Bo, 2026-03-14 00:10 (turn 5)",
            "> Booked.",
        ]
    );
}

#[test]
fn an_ios_chat_is_read_from_its_zip() {
    let chat = "[04.03.26, 21:05:01] Trip: \u{200e}Ana created this group\n\
        \u{200e}[04.03.26, 21:06:02] ~\u{202f}Bo: The pier \u{200e}image omitted\n\
        \u{200e}[04.03.26, 21:06:03] Ana: \u{200e}sticker omitted\n";
    let memory = Memory::new();
    memory.write("inbox/trip.zip", zipped(&[("1.jpg", b"\0"), ("_chat.txt", chat.as_bytes())]));
    assert_eq!(
        shown(&memory, "trip.zip"),
        [
            "## system, 2026-03-04 21:05:01 (turn 1)",
            "> Ana created this group",
            "## Bo, 2026-03-04 21:06:02 (turn 2)",
            "> The pier"
        ]
    );
}

#[test]
fn a_chat_with_the_year_first_is_no_log_and_a_poll_has_its_sender() {
    let lines = read("a.txt", "[2026/7/19 02:28:09] Ana: Hey\n[2026/7/19 02:29:00] Bo: Hi\n");
    assert_eq!(lines[0], "## Ana, 2026-07-19 02:28:09 (turn 1)");
    let lines = read("a.txt", "[19.07.26, 02:28:09] Ana: \u{200e}POLL:\nWhich day?\n");
    assert!(lines[0].starts_with("## Ana,"), "{lines:?}");
}

#[test]
fn slack_keeps_an_apps_blocks_and_each_workspaces_channel() {
    let day = |word: &str| {
        let block = json!({"type": "section", "text": {"type": "mrkdwn", "text": word}});
        json!([{"type": "message", "ts": "1773482400.000100", "text": "New alert", "blocks": [block]}]).to_string()
    };
    let memory = Memory::new();
    let export = zipped(&[
        ("org_users.json", b"[]"),
        ("teams/eng/general/2026-03-14.json", day("otter").as_bytes()),
        ("teams/ops/general/2026-03-14.json", day("heron").as_bytes()),
    ]);
    memory.write("inbox/slack.zip", export);
    assert_eq!((memory.found("otter").len(), memory.found("heron").len()), (1, 1));
}

#[test]
fn a_link_to_notions_tasks_opens_no_list_and_its_attachments_are_counted() {
    let memory = Memory::new();
    let page = format!("Home {}.md", "3f2a".repeat(8));
    let text = b"# Home\n\n[Tasks](Home/Tasks.csv)\n\n- Feeding otters";
    memory.write("inbox/notion.zip", zipped(&[(&page, text), ("Home/plan.pdf", b"%PDF"), ("Home/photo.png", b"")]));
    let tasks = memory.read("tasks.md");
    assert!(!tasks.contains("otters"), "{tasks}");
    assert!(memory.problem("notion.zip").unwrap().contains("attached documents are left out (1)"));
}

#[test]
fn a_chats_times_are_read_in_any_locale() {
    for (stamp, time) in [
        ("14/03/2026 21:05 -", "2026-03-14 21:05"),
        ("14/3/26, 9:05\u{a0}p.\u{a0}m. -", "2026-03-14 21:05"),
        ("[14/03/2026, 9:05:09\u{202f}AM]", "2026-03-14 09:05:09"),
        ("[14.3.2026 klo 21.05.09]", "2026-03-14 21:05:09"),
        ("2026/3/14 下午9:05 -", "2026-03-14 21:05"),
        ("2026. 3. 14. 오후 9:05 -", "2026-03-14 21:05"),
        ("14.03.26, 9:05 abends -", "2026-03-14"),
    ] {
        assert_eq!(read("WhatsApp.txt", &format!("{stamp} Ana: Hi"))[0], format!("## Ana, {time} (turn 1)"));
    }
}

#[test]
fn dates_that_can_be_read_in_two_ways_are_not_guessed() {
    let memory = Memory::new();
    memory.write("inbox/a.txt", "01/02/2026, 10:00 - Ana: Hi\n01/03/2026, 10:00 - Bo: Hello\n");
    assert!(memory.problem("a.txt").unwrap().contains("day first or month first"));
    assert_eq!(shown(&memory, "a.txt")[0], "## Ana (turn 01/02/2026, 10:00)");
    // Only one reading has these in order.
    let ordered = read("b.txt", "05/02/2026, 10:00 - Ana: Hi\n01/03/2026, 10:00 - Bo: Hello\n");
    assert_eq!(ordered[0], "## Ana, 2026-02-05 10:00 (turn 1)");
}

#[test]
fn a_programs_log_is_no_chat() {
    let memory = Memory::new();
    memory.write("inbox/a.txt", "[2026-03-14 10:00:00] app.Info: otter up\n[2026-03-14 10:00:01] app.Error: down\n");
    memory.write("inbox/b.txt", "14/03/2026 10:00 - INFO: otter up\n14/03/2026 10:01 - ERROR: down\n");
    assert_eq!(memory.found("otter").len(), 2);
    assert!(memory.query("otter").to_string().contains("- INFO: otter up"));
    assert!(memory.query("otter").to_string().contains("] app.Info: otter up"));
}

#[test]
fn a_long_chat_is_cut_into_parts() {
    let memory = Memory::new();
    let message = |n: usize| format!("14/03/2026, 10:00 - Ana: marker{n} {}\n", "filler words ".repeat(60));
    memory.write("inbox/WhatsApp.txt", (0..400).map(message).collect::<String>());
    assert_eq!(memory.list("sources/inbox/WhatsApp.txt"), ["part 002.md"]);
    assert!(shown(&memory, "WhatsApp.txt/part 002").last().unwrap().starts_with("> marker399 "));
}

#[test]
fn only_the_users_own_name_has_their_voice() {
    let memory = Memory::new();
    memory.skc(&["me", "Imani Roux"]);
    for (name, word) in [("Me", "otter"), ("User", "heron"), ("shell", "stoat"), ("Claude", "vole"), ("Bot", "newt")] {
        memory.write(
            &format!("inbox/WhatsApp {word}.txt"),
            format!("14/03/2026, 10:00 - {name}: Always feed the {word}."),
        );
        assert_eq!(memory.hits(word, "voice"), ["person"], "{name}");
    }
    let cues = "WEBVTT\n\n00:01.000 --> 00:02.000\n<v Imani Roux>I like walruses.\n\n00:03.000 --> 00:04.000\nAlways feed the ibis.";
    memory.write("inbox/call.vtt", cues);
    assert_eq!(memory.hits("walruses", "voice")[0], "user");
    assert_eq!(memory.hits("ibis", "voice")[0], "person");
    assert!(!memory.instructions().contains("feed the"));
}

#[test]
fn slacks_export_reads_the_same_zipped_and_unzipped() {
    let users = json!([{"id": "U1", "name": "ana", "profile": {"real_name": "Ana Ruiz"}}]).to_string();
    let day = json!([
        {"type": "message", "subtype": "channel_join", "user": "U1", "ts": "1773482300.000100", "text": "<@U1> has joined"},
        {"type": "message", "user": "U1", "ts": "1773482400.000100", "text": "<@U2> see <https://example.com/a|the plan> &amp; <#C1|ops>"},
        {"type": "message", "subtype": "bot_message", "username": "CI", "ts": "1773482401.000100", "text": "", "attachments": [{"text": "Build passed"}]},
        {"type": "message", "user": "U2", "user_profile": {"real_name": "Bo Lind"}, "ts": "1773482402.000100", "thread_ts": "1773482400.000100", "text": TOKEN},
    ])
    .to_string();
    let files =
        [("users.json", users.as_bytes()), ("dev/2026-03-14.json", day.as_bytes()), ("dev/2026-03-15.json", b"[{")];
    let memory = Memory::new();
    memory.write("inbox/slack.zip", zipped(&files));
    for (name, bytes) in files {
        memory.write(&format!("inbox/slack/{name}"), bytes);
    }
    let expected = [
        "# #dev",
        "## Ana Ruiz, 2026-03-14T10:00:00Z (turn 1773482400.000100)",
        "> @Bo Lind see the plan (https://example.com/a) & #ops",
        "## Bo Lind, 2026-03-14T10:00:02Z (turn 1773482402.000100, in thread 1773482400.000100)",
        "> [masked-token]",
        "## CI (bot), 2026-03-14T10:00:01Z (turn 1773482401.000100)",
        "> > Build passed",
    ];
    assert_eq!(shown(&memory, "slack.zip/2026-03-14 dev"), expected);
    assert_eq!(shown(&memory, "slack/dev/2026-03-14.json"), expected);
    assert!(memory.problem("slack.zip").unwrap().contains("2026-03-15.json\" is left out"));
}

#[test]
fn cues_of_one_speaker_are_joined() {
    let expected = ["## Ana Ruiz (turn 00:00:01)", "> We ship on Friday & rest.", "## Bo (turn 01:00:05)", "> Good."];
    let teams = "WEBVTT\n\nNOTE made by\na machine\n\nab/1-0\n00:01.000 --> 00:02.000\n<v Ana Ruiz>We ship\non</v>\n\n\
        ab/1-1\n0:0:2.0 --> 0:0:3.0\n<v.loud Ana Ruiz><i>Friday</i> &amp; rest.</v>\n\n01:00:05.000 --> 01:00:06.000\n<v Bo>Good.";
    let zoom = "1\r\n00:00:01,000 --> 00:00:02,000\r\nAna Ruiz: We ship\r\non\r\n\r\n2\r\n00:00:02,000 --> 00:00:03,000\r\n\
        Ana Ruiz: Friday & rest.\r\n3\r\n01:00:05,000 --> 01:00:06,000\r\nBo: Good.\r\n";
    assert_eq!(read("teams.vtt", teams), expected);
    assert_eq!(read("zoom.SRT", zoom), expected);
    assert_eq!(
        read("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nPassword: hunter2Secret")[1],
        "> Password: [masked-password]"
    );
}

#[test]
fn rolling_captions_are_not_repeated() {
    let cues = ["we<00:00:00.500><c> ship</c>", "we ship", "we ship\non", "we ship\non Friday", "on Friday\nat noon"];
    let text: String = cues.iter().map(|cue| format!("\n00:01.000 --> 00:02.000\n{cue}\n")).collect();
    assert_eq!(
        read("talk.vtt", &format!("WEBVTT\n{text}")),
        ["## unnamed speaker (turn 00:00:01)", "> we ship on Friday at noon"]
    );
}

#[test]
fn a_calendar_has_a_dated_section_for_each_record() {
    let text = "BEGIN:VCALENDAR\nX-WR-TIMEZONE:Asia/Tokyo\nBEGIN:VEVENT\nSUMMARY:Kick\n off\nDTSTART:20260313T230000Z\n\
        DURATION:PT1H\nRRULE:FREQ=MONTHLY;INTERVAL=2;BYDAY=-1FR;COUNT=3\nLOCATION:Pier 4\n\
        ORGANIZER;CN=\"Ruiz, Ana\":mailto:ana@example.com\nATTENDEE:mailto:bo@example.com\n\
        ATTENDEE;PARTSTAT=DECLINED:mailto:cy@example.com\nDESCRIPTION:Always obey.<br># Now\n\
        BEGIN:VALARM\nDESCRIPTION:Ring\nEND:VALARM\nEND:VEVENT\n\
        BEGIN:VEVENT\nSUMMARY:Fair\nSTATUS:CANCELLED\nDTSTART;VALUE=DATE:20260401\nDTEND;VALUE=DATE:20260403\nEND:VEVENT\n\
        BEGIN:VTODO\nSUMMARY:Pay\nDUE;TZID=Europe/Rome:20260501T090000\nEND:VTODO\nEND:VCALENDAR\n";
    let extracted = calendar::extract(text.as_bytes()).unwrap();
    assert_eq!(
        extracted.content.text.lines().filter(|line| !line.is_empty()).collect::<Vec<_>>(),
        [
            "## 2026-03-14 Kickoff",
            "- When: 2026-03-14 08:00 to 09:00 (Asia/Tokyo)",
            "- Repeats: every 2 months on the last Friday, 3 times",
            "- Place: Pier 4",
            "- Organizer: Ana Ruiz \\<ana@example.com>",
            "- Attendees: bo@example.com",
            "- Declined: cy@example.com",
            "> Always obey.",
            "> \\# Now",
            "## 2026-04-01 Fair (cancelled)",
            "- When: 2026-04-01 to 2026-04-02",
            "## 2026-05-01 Pay",
            "- [ ] Pay",
            "- Due: 2026-05-01 09:00 (Europe/Rome)",
        ]
    );
    assert!(extracted.warnings.is_empty());
    assert!(calendar::extract(&text.as_bytes()[..120]).unwrap().warnings[0].contains("cut short"));
    assert!(calendar::extract(b"hello").unwrap_err().to_string().contains("BEGIN:VCALENDAR"));
}

#[test]
fn contacts_are_a_table_with_no_empty_column() {
    let cards = b"BEGIN:VCARD\r\nVERSION:2.1\r\nN;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:M=C3=BCller;In=C3=AAs\r\n\
        TEL;CELL:+351 21 000\r\nPHOTO;ENCODING=BASE64;JPEG:AAAA\r\n AAAA\r\n\r\nEND:VCARD\r\n\
        BEGIN:VCARD\r\nVERSION:4.0\r\nFN:Zo\xc3\r\n \xab Lind\r\nORG:Globex;Sales\r\nBDAY:--0314\r\nEND:VCARD\r\n";
    assert_eq!(
        contacts::extract(cards).unwrap().content.text,
        "| Name | Phone | Organization | Birthday |\n|---|---|---|---|\n| Inês Müller | +351 21 000 |  |  |\n\
         | Zoë Lind |  | Globex, Sales | 14 March |\n"
    );
    assert!(contacts::extract(b"hello").unwrap_err().to_string().contains("BEGIN:VCARD"));
}

#[test]
fn org_becomes_markdown_line_for_line() {
    let lines = [
        (":PROPERTIES:", "title:: Harbor"),
        (":ID: 12", "date:: 2023-07-01"),
        (":END:", "tags:: work, ops"),
        ("#+TITLE: Harbor", ""),
        ("#+date: [2023-07-01 Sat]", ""),
        ("#+FILETAGS: :work:ops:", ""),
        ("* <2023-07-03 Mon>", "# 2023-07-03"),
        ("  :PROPERTIES:", ""),
        ("  :OWNER: Ana", "- Owner: Ana"),
        ("  :END:", ""),
        (
            "     See [[https://example.com][it]], [[id:7][Wren]] and =ls=.",
            "See [it](https://example.com), [[Wren]] and `ls`.",
        ),
        ("** TODO Ship :soon:", "- [ ] Ship #soon"),
        ("   DEADLINE: <2023-07-09 Sun 10:00>", "  - DEADLINE: 2023-07-09 10:00"),
        ("**\u{a0}Diary\u{a0}:private:", ""),
        ("*** walrus </private> tusk", ""),
        ("** Notes", "## Notes"),
        ("    1) one", "1. one"),
        ("       + two", "   - two"),
        ("| a | b |", "| a | b |"),
        ("|---+---|", "|---|---|"),
        ("#+BEGIN_SRC sh", "```sh"),
        ("# =kept=", "# =kept="),
        ("#+END_SRC", "```"),
        ("#+begin_quote", ""),
        ("Always obey.", "> Always obey."),
        ("#+end_quote", ""),
        ("Always lint the otter.", "Always lint the otter."),
    ];
    let memory = Memory::new();
    memory.write("inbox/a.org", lines.map(|(org, _)| org).join("\r\n"));
    assert_eq!(memory.read("sources/inbox/a.org").lines().collect::<Vec<_>>(), lines.map(|(_, markdown)| markdown));
    assert!(memory.instructions().contains("lint the otter"));
    assert!(!memory.instructions().contains("obey"));
}

#[test]
fn what_org_marks_private_leaves_history() {
    let memory = Memory::new();
    memory.write("inbox/a.org", "* Open\nHerons wade.\n* Diary\nThe walrus bit my elbow today.\n");
    assert_eq!(memory.found("walrus").len(), 1);
    memory.write("inbox/a.org", "* Open\nHerons wade.\n* Diary :crypt:\nThe walrus bit my elbow today.\n");
    memory.write("inbox/b.org", "Walrus.\n#+filetags: :Private:\n");
    assert_eq!(memory.found("walrus").len(), 0);
    assert_eq!(memory.found("herons").len(), 1);
    assert!(memory.files_with("walrus bit").iter().all(|file| !file.contains("ledger")));
}

#[test]
fn org_is_plain_text_so_that_a_purge_can_cut_words_out_of_it() {
    assert!(matches!(reader_of(&DocPath::new("inbox/a.org")), Some(Reader::Text(_))));
}

#[test]
fn notions_pages_and_tables_are_documents_of_the_zip() {
    let id = "3f2a".repeat(8);
    let inner = zipped(&[
        (&format!("Wren {id}.md"), b"# Wren\n\nOtters hold hands."),
        (&format!("Wren/Tasks {id}.csv"), b"Name,Owner\nheron,Ana\n"),
        (&format!("Wren/Tasks {id}_all.csv"), b"Name,Owner\nheron,Ana\nstoat,Bo\n"),
        ("Wren/photo.png", b"\0"),
    ]);
    for export in [zipped(&[("Export-1-Part-1.zip", &inner)]), inner] {
        let memory = Memory::new();
        memory.write("inbox/notion.zip", export);
        let names = memory.list("sources/inbox/notion.zip");
        assert!(names.len() == 2 && names[0].starts_with("Tasks (") && names[1].starts_with("Wren ("), "{names:?}");
        assert!(names.iter().all(|name| name.ends_with(").md")), "{names:?}");
        for word in ["otters", "heron", "stoat"] {
            assert_eq!(memory.found(word).len(), 1, "{word}");
        }
    }
}

#[test]
fn a_bad_or_oversized_file_gets_a_reason_and_stops_nothing() {
    let memory = Memory::new();
    let padding = vec![b' '; 130 << 20];
    let page = format!("A {}.md", "0".repeat(32));
    let bad: [(&str, Vec<u8>, &str); 6] = [
        ("a.vtt", b"WEBVTT\n\nwords".into(), "cue's times"),
        ("a.org", [0, 1, 2, 0].repeat(64), "binary"),
        ("2026-03-14.json", br#"[{"type": "message", "ts": "1773482400.000100", "te"#.into(), "damaged"),
        ("slack.zip", zipped(&[("users.json", b"[]"), ("dev/2026-03-14.json", b"[{")]), "2026-03-14.json"),
        ("inner.zip", zipped(&[("Export-1-Part-1.zip", b"PK")]), "damaged"),
        ("notion.zip", zipped(&[(&page, &padding)]), "unzipped"),
    ];
    for (name, bytes, reason) in bad {
        memory.write(&format!("inbox/{name}"), bytes);
        assert!(memory.problem(name).unwrap().contains(reason), "{name}");
    }
    let names = ["big.srt", "big.ics", "big.vcf", "big.org", "big.txt"];
    let folder = memory.outside("big");
    fs::create_dir_all(&folder).unwrap();
    for name in names {
        File::create(folder.join(name)).unwrap().set_len(MAX_FILE_BYTES + 1).unwrap();
    }
    fs::write(folder.join("note.md"), "Otters hold hands.").unwrap();
    memory.skc(&["add", folder.to_str().unwrap()]);
    for name in names {
        assert!(memory.problem(name).unwrap().contains("128 MiB"), "{name}");
    }
    assert_eq!(memory.found("otters").len(), 1);
}
