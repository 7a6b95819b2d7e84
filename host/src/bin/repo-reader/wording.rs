//! The tools' messages name the fields of a request. At the terminal they name flags instead.

use std::sync::LazyLock;

use regex_automata::meta::Regex;

/// Each field that a message may name, and what a person types for it.
const FLAGS: &[(&str, &str)] = &[
    ("base", "--base"),
    ("column_start", "--column"),
    ("context_lines", "--context"),
    ("encoding", "--encoding"),
    ("find", "--find"),
    ("glob", "--glob"),
    ("ignore_case", "--ignore-case"),
    ("line_end", "the last line"),
    ("line_start", "the first line"),
    ("max_bytes", "--max-bytes"),
    ("max_lines", "--max-lines"),
    ("merge_base", "--merge-base"),
    ("project_path", "--project"),
    ("ref", "--ref"),
    ("regex", "--regex"),
    ("symbol", "--symbol"),
];

/// A name with an underscore is a field wherever it stands as a word. A plain word such as `ref` is one only in
/// certain phrases. A name in quotes, or in a path, is the caller's or the repository's and stays as it is.
const MENTION: &str = r"(?x)
      (?:^|\ )(?<set>[Ss]et\ (?<switch>\w+)\ to\ true)
    | (?:^|\ )(?<field>[a-z]+_[a-z]+)(?:[,.:]?(?:\ |$))
    | \b(?:[Ll]eave|[Ss]et|as|needs|with)\ (?<object>[a-z]+)(?:\ out|\ to|\ and|[,.](?:\ |$))
    | ^(?<subject>glob|find|encoding)\x20";

pub fn with_flags(message: &str) -> String {
    static MENTIONS: LazyLock<Regex> = LazyLock::new(|| Regex::new(MENTION).expect("a fixed pattern"));
    let (mut reworded, mut end) = (String::new(), 0);
    for mention in MENTIONS.captures_iter(message) {
        let name =
            ["switch", "field", "object", "subject"].into_iter().find_map(|part| mention.get_group_by_name(part));
        let Some((name, (_, flag))) =
            name.and_then(|name| Some((name, FLAGS.iter().find(|it| it.0 == &message[name])?)))
        else {
            continue;
        };
        let (replaced, verb) = match mention.get_group_by_name("set") {
            Some(phrase) => (phrase, if message[phrase].starts_with('S') { "Add " } else { "add " }),
            None => (name, ""),
        };
        reworded.extend([&message[end..replaced.start], verb, flag]);
        end = replaced.end;
    }
    reworded + &message[end..]
}

#[cfg(test)]
mod tests {
    use super::with_flags;

    #[test]
    fn fields_become_flags_and_other_words_stay() {
        for (message, expected) in [
            ("pattern looks like a regex. Set regex to true.", "pattern looks like a regex. Add --regex."),
            ("merge_base needs base. Give a branch.", "--merge-base needs --base. Give a branch."),
            ("glob selected no ref. Or leave ref out.", "--glob selected no ref. Or leave --ref out."),
            ("Raise max_bytes, or give project_path.", "Raise --max-bytes, or give --project."),
        ] {
            assert_eq!(with_flags(message), expected);
        }
        let unchanged = "No file is 'max_bytes'. Near paths: max_bytes.rs, src/line_end, other_name";
        assert_eq!(with_flags(unchanged), unchanged);
    }
}
