"""The posterior of `fit_hierarchical` at its default priors, in NumPyro and in Stan.

Both get Decay, with or without prospect utility, for pairs of four options. Each is written as a
careful user would: vectorised, with all that follows the last feedback scored at once.
"""

import tempfile
import time
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage

import numpy as np

WARM_UP, DRAWS = 500, 1000


def arrays(trials):
    """By person and trial: the chosen and the other option, the reward, and if it was shown."""
    n = trials["participant"].nunique()
    choice, options = trials["choice"].astype(str), trials["options"].astype(str)
    other = options.str[0].where(options.str[0] != choice, options.str[1])
    chosen, other = (x.map("ABCD".index).to_numpy(int).reshape(n, -1) for x in (choice, other))
    reward = trials["reward"].to_numpy(float).reshape(n, -1)
    return chosen, other, np.nan_to_num(reward), ~np.isnan(reward)


def numpyro_draws(trials, k, centred):
    """Draws of the means, spreads and correlations, and the CPU seconds without compiling."""
    import jax
    import jax.numpy as jnp
    import numpyro
    from numpyro import distributions as dist
    from numpyro.infer import NUTS

    chosen, other, reward, shown = arrays(trials)
    last = shown.sum(axis=1).max()
    picked = np.eye(4, dtype=np.float32)[chosen.T]
    versus = picked - np.eye(4, dtype=np.float32)[other.T]

    def model():
        mean = numpyro.sample("mean", dist.Normal(jnp.zeros(k), 2.5))
        spread = numpyro.sample("spread", dist.HalfNormal(jnp.full(k, 2.0)))
        root = spread[:, None] * numpyro.sample("root", dist.LKJCholesky(k, 2.0))
        if centred:
            z = numpyro.sample(
                "z", dist.MultivariateNormal(mean, scale_tril=root).expand([len(chosen)])
            )
        else:
            z = mean + numpyro.sample("z", dist.Normal(jnp.zeros((len(chosen), k)), 1)) @ root.T
        c, decay, *utility = jax.nn.sigmoid(z).T
        outcome = reward.T[:last]
        if utility:
            size = jnp.exp(utility[0] * np.log(np.where(outcome == 0, 1, abs(outcome))))
            outcome = np.sign(outcome) * jnp.where(outcome < 0, 5 * utility[1], 1) * size

        def learn(value, trial):
            keep, gain = trial
            return value * keep[:, None] + gain, value

        steps = (1 - decay * shown.T[:last], outcome[..., None] * picked[:last])
        final, values = jax.lax.scan(learn, jnp.zeros((len(chosen), 4)), steps)
        gaps = jnp.concatenate([(values * versus[:last]).sum(-1), (final * versus[last:]).sum(-1)])
        numpyro.factor("choices", jax.nn.log_sigmoid((3 ** (5 * c) - 1) * gaps).sum())

    # The kernel is stepped by hand, so that compiling can be left out of the time.
    kernel = NUTS(model, init_strategy=numpyro.infer.init_to_uniform(radius=1))
    state = kernel.init(jax.random.PRNGKey(1), WARM_UP, model_args=(), model_kwargs={})
    step = jax.jit(lambda state: kernel.sample(state, (), {}))
    state = jax.block_until_ready(step(step(state)))
    began, kept = time.process_time(), []
    for _ in range(WARM_UP + DRAWS - 2):
        state = jax.block_until_ready(step(state))
        kept.append({name: state.z[name] for name in ("mean", "spread", "root")})
    seconds = time.process_time() - began
    free = {name: np.array([each[name] for each in kept[-DRAWS:]]) for name in kept[0]}
    root = np.array(dist.transforms.CorrCholeskyTransform()(free["root"]))
    return _columns(free["mean"], np.exp(free["spread"]), root), seconds


STAN = """
data {
  int N, T, K, centred;
  array[N] int n_shown;
  array[N, T] int chosen, other;
  array[N] vector[T] reward;
}
parameters {
  vector[K] mu;
  vector<lower=0>[K] spread;
  cholesky_factor_corr[K] root;
  array[N] vector[K] raw;
}
model {
  matrix[K, K] scaled = diag_pre_multiply(spread, root);
  mu ~ normal(0, 2.5);
  spread ~ normal(0, 2);
  root ~ lkj_corr_cholesky(2);
  if (centred) raw ~ multi_normal_cholesky(mu, scaled);
  else for (n in 1:N) raw[n] ~ std_normal();
  for (n in 1:N) {
    vector[K] p = inv_logit(centred ? raw[n] : mu + scaled * raw[n]);
    real keep = 1 - p[2];
    vector[4] value = zeros_vector(4);
    vector[T] gap;
    for (t in 1:T) {
      gap[t] = value[chosen[n, t]] - value[other[n, t]];
      if (t <= n_shown[n]) {
        real r = reward[n, t];
        value *= keep;
        if (K == 2 && r != 0) value[chosen[n, t]] += r;
        if (K == 4 && r > 0) value[chosen[n, t]] += r ^ p[3];
        if (K == 4 && r < 0) value[chosen[n, t]] -= 5 * p[4] * (-r) ^ p[3];
      }
    }
    1 ~ bernoulli_logit((3 ^ (5 * p[1]) - 1) * gap);
  }
}
"""


def stan_draws(trials, k, centred):
    """The same from CmdStan, which the variable CMDSTAN points to."""
    from cmdstanpy import CmdStanModel

    chosen, other, reward, shown = arrays(trials)
    data = {"N": len(chosen), "T": chosen.shape[1], "K": k, "centred": int(centred)}
    data |= {
        "n_shown": shown.sum(axis=1),
        "chosen": chosen + 1,
        "other": other + 1,
        "reward": reward,
    }
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "decay.stan")).write_text(STAN)
        model = CmdStanModel(stan_file=file, stanc_options={"O1": True})
        began = getrusage(RUSAGE_CHILDREN).ru_utime
        lengths = {"iter_warmup": WARM_UP, "iter_sampling": DRAWS}
        fit = model.sample(data, chains=1, seed=1, inits=1, show_progress=False, **lengths)
        seconds = getrusage(RUSAGE_CHILDREN).ru_utime - began
        return _columns(*map(fit.stan_variable, ("mu", "spread", "root"))), seconds


def _columns(mean, spread, root):
    first, second = np.triu_indices(mean.shape[1], 1)
    return np.hstack([mean, spread, (root @ root.swapaxes(1, 2))[:, first, second]])[None]
