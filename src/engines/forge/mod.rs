//! What a project's open issues say about what to do next. A part that cannot be read is named,
//! and never taken for "nothing".

mod bodies;
mod gh;
mod origin;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::gh::{Issue, LIMIT};
use crate::model::bytes::decode;
use crate::model::next::Ask;
use crate::project::roots::Project;
use crate::syntax::json;
use crate::system::context::Context;
use crate::system::parallel;
use crate::system::process::Program;

/// How many of the newest plans are asked for a runnable item.
const PLANS_CONSIDERED: usize = 5;

/// Something that the next step could not take into account.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Unread {
    /// `asks`, `plans`, `approved`, `plan #N`, `warp` or `vision`.
    pub part: String,
    pub reason: String,
    /// The project has no forge, so there was nothing to read.
    #[serde(skip)]
    pub is_absent: bool,
}

#[derive(Debug, Default)]
pub struct Work {
    /// The ask that holds up the most, and how many items that is.
    pub blocking_ask: Option<(Ask, usize)>,
    /// The newest plan with an item that can start.
    pub runnable_plan: Option<u64>,
    /// How many issues are approved while it is known that no plan is open.
    pub unplanned: usize,
    pub unread: Vec<Unread>,
}

#[derive(Clone, Copy, Debug, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum ForgeQuery {
    Asks,
    Plans,
    Approved,
}

pub fn read(context: &Context, project: &Project<'_>) -> Work {
    const PARTS: [ForgeQuery; 3] = [ForgeQuery::Asks, ForgeQuery::Plans, ForgeQuery::Approved];
    let mut work = Work::default();
    let known = |repository: origin::Repository| match gh::knows(context, &repository.host) {
        true => Ok(repository),
        false => Err(format!(
            "gh is not signed in to {0}; if that is a GitHub, run gh auth login --hostname {0}",
            repository.host
        )),
    };
    let origin = origin::repository(context, project);
    let is_absent = origin.is_err() && project.repo.is_ok();
    let repository = match origin.map_err(String::from).and_then(known) {
        Ok(repository) => repository,
        Err(reason) => {
            work.unread = PARTS
                .map(|part| Unread { part: part.to_string(), reason: reason.clone(), is_absent })
                .into();
            return work;
        }
    };
    let lists = parallel::map_waiting(&PARTS, |part| {
        gh::open_issues(context, &project.root, &repository, *part)
    });
    let mut lists = PARTS.into_iter().zip(lists).map(|(part, list)| work.keep(part, list));
    let [asks, plans, approved] = std::array::from_fn(|_| lists.next().flatten());
    let approved = approved.unwrap_or_default();
    work.unplanned = if plans.as_ref().is_some_and(Vec::is_empty) { approved.len() } else { 0 };
    let mut plans = plans.unwrap_or_default();
    plans.sort_by_key(|plan| Reverse(plan.age_order()));

    let planned =
        plans.iter().flat_map(|plan| bodies::items(plan.body())).filter(|item| !item.ticked);
    let waiting = planned
        .filter_map(|item| item.issue)
        .chain(approved.iter().map(|issue| issue.number))
        .collect();
    work.blocking_ask =
        most_blocking(context, &asks.unwrap_or_default(), &waiting, &repository.to_string());
    plans.truncate(PLANS_CONSIDERED);
    work.find_runnable(context, &project.root, &plans);
    work
}

impl Work {
    /// Notes a list that failed or may be cut short, and hands on what there is of it.
    fn keep(&mut self, part: ForgeQuery, list: Result<Vec<Issue>>) -> Option<Vec<Issue>> {
        let reason = match &list {
            Ok(issues) => {
                (issues.len() >= LIMIT).then(|| format!("only the first {LIMIT} were read"))
            }
            Err(error) => Some(format!("{error:#}")),
        };
        self.unread.extend(reason.map(|reason| Unread {
            part: part.to_string(),
            reason,
            is_absent: false,
        }));
        list.ok()
    }

    fn find_runnable(&mut self, context: &Context, root: &Path, plans: &[Issue]) {
        let answers = match context.var("BOB_STATUS_FLIGHTPLAN").map(Path::new) {
            Some(entry) => parallel::map_waiting(plans, |plan| {
                ask_flight_plan_engine(context, root, entry, plan.number)
            }),
            None => plans
                .iter()
                .map(|plan| Ok(bodies::has_runnable(&bodies::items(plan.body()))))
                .collect(),
        };
        for (plan, answer) in plans.iter().zip(answers) {
            match answer {
                Ok(runnable) => {
                    self.runnable_plan = self.runnable_plan.or(runnable.then_some(plan.number))
                }
                Err(error) => self.unread.push(Unread {
                    is_absent: false,
                    part: format!("plan #{}", plan.number),
                    reason: format!("{error:#}"),
                }),
            }
        }
    }
}

fn most_blocking(
    context: &Context,
    asks: &[Issue],
    waiting: &BTreeSet<u64>,
    repository: &str,
) -> Option<(Ask, usize)> {
    let labels = &context.config.labels;
    let is_open = |ask: &&Issue| ask.has(&labels.brief) || !ask.has(&labels.completed);
    let held_up = |ask: &Issue| bodies::unblocks(ask.body()).intersection(waiting).count();
    let blocking =
        asks.iter().filter(is_open).map(|ask| (ask, held_up(ask))).filter(|(_, held)| *held > 0);
    let (ask, held) = blocking.min_by_key(|(ask, held)| (Reverse(*held), ask.age_order()))?;
    let ask = Ask {
        r#ref: format!("{repository}#{}", ask.number),
        repo: repository.to_owned(),
        number: ask.number,
        title: ask.title.clone().unwrap_or_default(),
        url: ask.url.clone().unwrap_or_default(),
    };
    Some((ask, held))
}

fn ask_flight_plan_engine(context: &Context, root: &Path, entry: &Path, plan: u64) -> Result<bool> {
    #[derive(Deserialize)]
    struct Remaining {
        runnable: Vec<Value>,
    }
    let engine = Program::entry_point(context, entry).in_folder(root);
    let answer = decode(&engine.args(["remaining", &plan.to_string(), "--json"]).output()?);
    Ok(!json::parse::<Remaining>(Path::new("its answer"), &answer)?.runnable.is_empty())
}
