//! Schedules for `auto`, as a workflow, a crontab line or a systemd timer.

use crate::domain::settings::Autonomy;

const MIDWEEK: &str = "0 4 * * 3";

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Variant {
    /// All of tidy, on Sundays at 04:00 UTC
    #[default]
    Weekly,
    /// The github scope, every three hours
    GithubTriage,
}

impl Variant {
    pub fn name(self) -> &'static str {
        self.pick("tidy-weekly", "tidy-github-triage")
    }

    fn pick<T>(self, weekly: T, frequent: T) -> T {
        if self == Self::Weekly {
            weekly
        } else {
            frequent
        }
    }

    fn schedule(self) -> &'static str {
        self.pick("0 4 * * 0", "0 */3 * * *")
    }

    pub fn arguments(self) -> &'static [&'static str] {
        self.pick(&["auto"], &["auto", "--scope", "github"])
    }

    /// Returns a GitHub Actions workflow. With `repos`, the job's own token is of no use, so it
    /// gets no rights.
    pub fn workflow(self, source: Option<&str>, repos: &[String], autonomy: Autonomy) -> String {
        let access = if autonomy == Autonomy::EvidenceBased {
            "write # to resolve threads"
        } else {
            "read"
        };
        let rights = format!(
            "  contents: {access}\n  pull-requests: {access}\n  issues: write\n  checks: read\n  \
             statuses: read\n  actions: read"
        );
        let matrix = format!(
            "    strategy:\n      fail-fast: false\n      matrix:\n        repo: {}\n",
            serde_json::json!(repos)
        );
        let (rights, matrix, repo, token) = match repos {
            [] => (
                rights.as_str(),
                "",
                "${{ github.repository }}",
                "${{ github.token }}",
            ),
            _ => (
                "  {}",
                matrix.as_str(),
                "${{ matrix.repo }}",
                "${{ secrets.TIDEWATCH_TOKEN }}",
            ),
        };
        let source = source.map_or("${{ vars.TIDEWATCH_SOURCE }}".to_owned(), |url| {
            serde_json::json!(url).to_string()
        });
        let warming = format!(
            "    # This run only reads the caches, which GitHub drops after seven unread \
             days.\n    - cron: \"{MIDWEEK}\"\n"
        );
        let fields = [
            ("[[warming]]\n", self.pick(warming.as_str(), "")),
            ("[[midweek]]", MIDWEEK),
            ("[[name]]", self.name()),
            ("[[schedule]]", self.schedule()),
            ("[[permissions]]", rights),
            ("[[matrix]]\n", matrix),
            ("[[repo]]", repo),
            ("[[token]]", token),
            ("[[arguments]]", &self.arguments().join(" ")),
            ("[[source]]", &source),
        ];
        let template = include_str!("../../assets/routine/workflow.yml").replace('\r', "");
        fields
            .into_iter()
            .fold(template, |text, (field, value)| text.replace(field, value))
    }

    /// `path` is the search path that the command runs with.
    pub fn cron_line(self, command: &[String], path: &str) -> String {
        let quoted =
            |word: &str| format!("'{}'", word.replace('\'', r"'\''").replace('%', r"'\%'"));
        let words: Vec<String> = command.iter().map(|word| quoted(word)).collect();
        format!(
            "{} PATH={} {}\n",
            self.schedule(),
            quoted(path),
            words.join(" ")
        )
    }

    /// Returns the texts of the systemd service and of its timer.
    pub fn systemd_units(self, command: &[String], path: &str) -> [String; 2] {
        let quoted = |word: &str| {
            format!(
                "\"{}\"",
                word.replace('\\', r"\\")
                    .replace('"', "\\\"")
                    .replace('%', "%%")
            )
        };
        let words: Vec<String> = command
            .iter()
            .map(|word| quoted(word).replace('$', "$$"))
            .collect();
        let unit = format!("[Unit]\nDescription=tidewatch {}\n", self.name());
        let calendar = self.pick("Sun 04:00", "00/3:00");
        [
            format!(
                "{unit}\n[Service]\nType=oneshot\nEnvironment={}\nExecStart={}\n",
                quoted(&format!("PATH={path}")),
                words.join(" ")
            ),
            format!(
                "{unit}\n[Timer]\nOnCalendar={calendar} UTC\nPersistent=true\n\n[Install]\n\
                 WantedBy=timers.target\n"
            ),
        ]
    }
}
