//! The prices by which a session's spending is estimated while it runs.

use gatedrift_archive::Prices;
use gatedrift_host::Executable;
use gatedrift_sandbox::Machine;

use crate::Error;
use crate::host::{Host, consult, on_mock};
use crate::mock::{MockModel, Script, Step, Tokens};

const SAMPLE: u64 = 1000;

/// The tier's own prices, or else its host's. Adds a warning if a turn could pass the cap unseen.
pub(crate) async fn live_prices(
    machine: &Machine,
    host: &Host,
    warnings: &mut Vec<String>,
) -> Result<Option<Prices>, Error> {
    if host.tier.prices.is_some() || !host.reader().reports_cost_late {
        return Ok(host.tier.prices);
    }
    let prices = match host.adapter().executable {
        Executable::Cli(_) => hosts_prices(machine, host).await?,
        Executable::BuiltIn | Executable::UsersOwn => None,
    };
    warnings.extend(prices.is_none().then(|| {
        format!(
            "tier {} reports its cost only when a turn ends, so one turn can pass --max-usd; with \
             `prices` it would be stopped in time",
            host.tier.name
        )
    }));
    Ok(prices)
}

/// Has the host bill four scripted sessions, each of which uses one kind of token.
async fn hosts_prices(machine: &Machine, host: &Host) -> Result<Option<Prices>, Error> {
    let price = async |tokens: Tokens| {
        let script = Script::default().on("", [Step::say("Hello.")]).using(tokens);
        let mock = MockModel::start(script).map_err(Error::cannot("start the scripted model"))?;
        let host = Host::resolve(&on_mock(host.tier.clone(), &mock), machine)?;
        let usd = consult::ask(machine, &host, "Hello.").await?.usage.usd;
        Ok::<_, Error>(usd.filter(|usd| *usd > 0.0).map(|usd| usd * 1e6 / SAMPLE as f64))
    };
    let none = Tokens::NONE;
    let (input, output, cached_input, cache_write) = tokio::try_join!(
        price(Tokens { input: SAMPLE, ..none }),
        price(Tokens { output: SAMPLE, ..none }),
        price(Tokens { cache_read: SAMPLE, ..none }),
        price(Tokens { cache_write: SAMPLE, ..none }),
    )?;
    Ok(input.zip(output).map(|(input, output)| Prices { input, output, cached_input, cache_write }))
}
