//! The one table of commands. Keys, help, footers and `docs/reference/keys.md` all come from it.

use crate::domain::item::Pane;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum KeyCommand {
    Move(Motion),
    ScrollDetail(isize),
    TurnPane(isize),
    ShowPane(Pane),
    Focus,
    Enter,
    CheckOut,
    HideDetail,
    Zoom,
    ResolveQuietly,
    MoveDetail,
    ShowAll,
    Select,
    SelectRange,
    Approve,
    ApproveAll,
    Skip,
    Unstage,
    Fold,
    Why,
    Snooze,
    Override,
    Close,
    Labels,
    Compare,
    Review,
    Consult,
    StopReading,
    HandOver,
    FixedIn,
    WholeFile,
    WhiteSpace,
    CommitMessage,
    Bucket,
    Add,
    Verdict,
    Suggest,
    WriteBody,
    Reply,
    Viewed,
    TurnHunk(isize),
    /// Switches between the whole change and what changed since the last review.
    OtherSpan,
    TurnCommit(isize),
    SideBySide,
    FileList,
    Edit,
    EditOutside,
    OpenFile,
    /// Goes to the next or previous row, finding or similar issue.
    Jump(isize),
    TurnGroup(isize),
    MoreContext(isize),
    ClosingReport,
    ApproveBy,
    AllowLabel,
    DismissChatter,
    MarkNotificationsRead,
    NextUndecided,
    Involved,
    Funnel,
    Palette,
    Views,
    Mouse,
    DismissTips,
    Suspend,
    User(usize),
    UndoDecision,
    RedoDecision,
    Filter,
    Open,
    CopyName,
    CopyUrl,
    Refresh,
    Preview,
    History,
    UndoRun,
    UndoItem,
    Apply,
    Expand,
    Drop,
    Save,
    Recheck,
    Resume,
    GiveUp,
    Help,
    Back,
    Quit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Motion {
    By(isize),
    HalfPages(isize),
    First,
    Last,
}

impl Motion {
    pub fn from(self, at: usize, length: usize, page: usize) -> usize {
        let to = match self {
            Self::By(lines) => at.saturating_add_signed(lines),
            Self::HalfPages(halves) => {
                at.saturating_add_signed(halves * (page / 2).max(1) as isize)
            }
            Self::First => 0,
            Self::Last => length,
        };
        to.min(length.saturating_sub(1))
    }
}

/// The part of the table that a screen takes its keys from.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumIter)]
pub enum KeyContext {
    Everywhere,
    Queue,
    Compare,
    Commits,
    Review,
    #[strum(to_string = "Report")]
    Document,
    Preview,
    Checklist,
    History,
}

pub struct DefaultBinding {
    pub context: KeyContext,
    /// The command's name in the settings and the palette.
    pub name: &'static str,
    pub keys: &'static [&'static str],
    pub command: KeyCommand,
    pub help: &'static str,
    /// The command's label in the footer. Most commands are not shown there, and have none.
    pub hint: Option<&'static str>,
}

macro_rules! bindings {
    ($($context:ident {
        $($name:ident [$($key:literal),*] $command:ident $(($argument:expr))?,
            $help:literal $(=> $hint:literal)?;)*
    })*) => {
        &[$($(DefaultBinding {
            context: KeyContext::$context,
            name: stringify!($name),
            keys: &[$($key),*],
            command: KeyCommand::$command $(($argument))?,
            help: $help,
            hint: bindings!(@hint $($hint)?),
        },)*)*]
    };
    (@hint) => { None };
    (@hint $hint:literal) => { Some($hint) };
}

pub const BINDINGS: &[DefaultBinding] = bindings! {
    Queue {
        approve ["a"] Approve,
        "approve the row, selection or folded group; yes to a lead" => "approve";
        approve_all ["A"] ApproveAll, "approve every visible row that is safe in a batch" => "all";
        approve_by ["Ctrl-a"] ApproveBy, "approve by rule or by confidence";
        allow_label ["S"] AllowLabel,
        "let approve-all take the guessed label in this repository, or stop it";
        skip ["s"] Skip,
        "skip until the subject changes, and dismiss its news; no to a lead" => "skip";
        dismiss_chatter ["m"] DismissChatter, "dismiss the thanks and chatter of every pane";
        next_undecided [";"] NextUndecided, "the next row that is left to decide, in any pane";
        snooze ["H"] Snooze, "snooze until a date or new activity";
        other_action ["d"] Override,
        "choose an action; on an issue or pull request it adds to the others" => "action";
        close ["x"] Close, "choose a close";
        resolve ["D"] ResolveQuietly,
        "resolve the thread, selection or folded group, with no reply";
        fixed_in ["B"] FixedIn, "resolve as fixed by a commit, which you pick by its diff";
        labels ["L"] Labels, "choose labels";
        edit ["e", "c"] Edit, "edit the text to be posted, or write a comment" => "write";
        edit_outside ["E"] EditOutside, "edit it in $VISUAL or $EDITOR";
        saved_reply ["t"] Reply,
        "reply with a saved text, or as maintainers did on a similar issue";
        unstage ["X"] Unstage, "take one of the row's chosen actions off";
        undo ["u", "z"] UndoDecision, "take back the last decision" => "undo";
        redo ["Ctrl-r"] RedoDecision, "make it again";
        select ["Space"] Select, "select the row";
        select_range ["v"] SelectRange, "start or end a range";
        filter ["/"] Filter, "filter, sort and group" => "filter";
        views ["V"] Views, "choose a saved view, or save the filter as one";
        involves_me ["@"] Involved, "show only what involves you, or all again";
        show_all ["."] ShowAll, "show or fold the rows with nothing to do, and the old backlog";
        fold ["f"] Fold, "fold the group into its heading, or unfold it";
        why ["W"] Why, "show or hide the reasons and evidence in full";
        next_pane ["l", "]", "Right"] TurnPane(1), "next pane";
        previous_pane ["h", "[", "Left"] TurnPane(-1), "previous pane";
        // The keymap adds a command for each pane here, from the table of panes.
        next_row ["n"] Jump(1), "next row, also from the detail";
        previous_row ["N"] Jump(-1), "previous row";
        next_group ["}"] TurnGroup(1), "next group or pull request";
        previous_group ["{"] TurnGroup(-1), "previous one";
        focus ["Tab"] Focus, "focus the detail, then each of the row's items";
        enter ["Enter"] Enter, "the same; in the Pulls pane, review";
        detail_down ["J"] ScrollDetail(1), "scroll the detail down";
        detail_up ["K"] ScrollDetail(-1), "scroll the detail up";
        hide_detail ["p"] HideDetail, "hide or show the detail";
        zoom ["Z"] Zoom, "give the detail the whole screen, or take it back";
        move_detail ["P"] MoveDetail, "put the detail beside or below the list";
        compare ["="] Compare, "show the issue beside those like it";
        more_context ["+"] MoreContext(1), "more lines around a thread";
        less_context ["-"] MoreContext(-1), "fewer";
        open_file ["O"] OpenFile, "open the file at that line in $VISUAL or $EDITOR";
        report ["T"] ClosingReport, "the pull request's closing report";
        funnel ["F"] Funnel, "the funnel, backlog age, and opened against closed";
        review ["i"] Review, "review the pull request";
        check_out ["C"] CheckOut,
        "check the pull request out; in a worktree, if the clone has unsaved work";
        ask_model ["M"] Consult,
        "have the model read the row, the selection, or all that the filter lists";
        hand_over ["I"] HandOver,
        "hand the issue, the pull request's feedback or the selection to your agent";
        stop_reading [] StopReading, "stop the model's reading in the background";
        open ["o"] Open, "open in the browser";
        copy ["y"] CopyName, "copy the number or name";
        copy_url ["Y"] CopyUrl, "copy the address";
        refresh ["r", "R"] Refresh, "sync again";
        plan ["w"] Preview, "preview the plan, then apply it" => "plan";
        undo_last_run ["U"] UndoRun, "preview the undo of the last run";
        mark_read ["Ctrl-n"] MarkNotificationsRead,
        "mark GitHub's notifications of what you have seen as read";
        runs ["b"] History, "past runs";
        palette [":"] Palette, "every command, by name";
        mouse [] Mouse, "turn the mouse off or on, to select text";
    }
    Compare {
        next_similar ["l", "Right", "Tab"] Jump(1), "the next similar issue" => "next";
        previous_similar ["h", "Left"] Jump(-1), "the previous one";
        close_duplicate ["x"] Close, "close as a duplicate of this one" => "close as duplicate";
        open_similar ["o"] Open, "open this one in the browser" => "open";
    }
    Commits {
        pick_commit ["Enter"] Approve, "resolve, citing this commit" => "fixed in this";
        diff_down ["J"] ScrollDetail(1), "scroll its diff down" => "diff down";
        diff_up ["K"] ScrollDetail(-1), "scroll it up" => "up";
    }
    Review {
        add_finding ["c", "a"] Add,
        "comment on the line, the range or the file; or keep the finding" => "comment";
        range ["v"] SelectRange, "start or end a range of lines" => "range";
        suggest ["s"] Suggest, "suggest a change to the line or the range" => "suggest";
        body ["B"] WriteBody, "write the review's body" => "body";
        verdict ["V"] Verdict, "approve, request changes, or only comment" => "verdict";
        search ["/"] Filter, "search the diff" => "search";
        viewed ["Space"] Viewed, "mark the file as viewed, and go to the next" => "viewed";
        answer ["r"] Reply, "reply to the thread";
        resolve_here ["D"] ResolveQuietly, "resolve the thread, with no reply";
        edit_finding ["e"] Edit, "edit the comment";
        drop_finding ["x"] Drop,
        "drop it, or keep it after all; on a thread, take your answer back";
        bucket ["b"] Bucket, "move the finding to the next bucket";
        next_finding ["n"] Jump(1), "next finding or thread; while searching, next match";
        previous_finding ["N"] Jump(-1), "previous one";
        next_hunk ["]"] TurnHunk(1), "next hunk";
        previous_hunk ["["] TurnHunk(-1), "previous hunk";
        next_file ["}"] TurnGroup(1), "next file";
        previous_file ["{"] TurnGroup(-1), "previous file";
        fold_file ["Enter"] Fold, "fold or unfold the file, or the description";
        widen ["+"] MoreContext(1), "more lines around the file's hunks";
        whole_file ["F"] WholeFile, "the whole file";
        white_space ["W"] WhiteSpace, "ignore changes of white space, or show them again";
        commit_message ["m"] CommitMessage, "the commit's full message, or those of all commits";
        open_file ["O"] OpenFile, "open the file at that line in $VISUAL or $EDITOR";
        open ["o"] Open, "open the pull request or the thread in the browser";
        copy ["y"] CopyName, "copy the file and line, or the number";
        check_out ["C"] CheckOut, "check the pull request out";
        span ["Tab"] OtherSpan, "the whole change, or what changed since your review";
        next_commit [">"] TurnCommit(1), "the next commit by itself";
        previous_commit ["<"] TurnCommit(-1), "the previous one";
        side_by_side ["|"] SideBySide, "old and new side by side, or unified";
        file_list ["f"] FileList, "show or hide the list of files";
        post_review ["w"] Preview, "preview the review and your replies, then post them" => "post";
        save_review ["S"] Save, "save the report as Markdown";
    }
    Document {
        save_report ["S"] Save, "save it as Markdown" => "save";
    }
    Preview {
        apply ["y"] Apply, "apply" => "apply";
        full_text ["Enter"] Expand, "show or hide the full texts" => "full text";
        drop ["x"] Drop, "drop the item from the plan" => "drop";
        save_plan ["S"] Save, "save the plan as JSON" => "save";
    }
    Checklist {
        recheck ["r"] Recheck, "check the run again" => "recheck";
        resume ["R"] Resume, "preview resuming the run" => "resume";
        give_up ["X"] GiveUp, "preview giving up its unsettled actions";
        undo_run ["U"] UndoRun, "preview the undo of the run" => "undo run";
        undo_item ["u"] UndoItem, "preview the undo of the item" => "undo item";
        save_checklist ["S"] Save, "save the checklist as Markdown" => "save";
        open ["o"] Open, "open in the browser" => "open";
    }
    History {
        checklist ["Enter"] Expand, "show the run's checklist" => "checklist";
        undo_run ["U"] UndoRun, "preview the undo of the run" => "undo";
        resume ["R"] Resume, "preview resuming the run" => "resume";
        give_up ["X"] GiveUp, "preview giving up its unsettled actions" => "give up";
    }
    Everywhere {
        down ["j", "Down"] Move(Motion::By(1)), "down";
        up ["k", "Up"] Move(Motion::By(-1)), "up";
        page_down ["Ctrl-d", "PageDown"] Move(Motion::HalfPages(1)), "half a page down";
        page_up ["Ctrl-u", "PageUp"] Move(Motion::HalfPages(-1)), "half a page up";
        first ["g", "Home"] Move(Motion::First), "first";
        last ["G", "End"] Move(Motion::Last), "last";
        suspend ["Ctrl-z"] Suspend, "suspend; `fg` comes back";
        hide_tips ["!"] DismissTips, "hide the demo's tips";
        back ["Esc"] Back, "back, or clear the selection and filter" => "back";
        help ["?"] Help, "help" => "help";
        quit ["q", "Ctrl-c"] Quit, "quit; in a run, stop after the current action" => "quit";
    }
};
