"""Paper II without a posterior."""

from counterplay.registry.rows import AgentRow, EnvRow, StudyRow

# fmt: off
ENVIRONMENTS: tuple[EnvRow, ...] = ()

AGENTS = (
    AgentRow("maxent-irl", "design", "design.maxent:MaxEntIrl",
             "Maximum entropy inverse RL in random environments (equation 5)"),
    AgentRow("airl-me", "design", "design.airl:AirlMe",
             "Adversarial inverse RL in random environments (Algorithm 9; sb3 extra)",
             small="(iterations=1)"),
    AgentRow("ed-airl", "design", "design.airl:EdAirl",
             "Adversarial inverse RL in environments chosen by Algorithm 8 (sb3 extra)",
             small="(iterations=1, candidates=3)"),
)

STUDIES = (
    StudyRow("airl-tabular", "design.airl_tabular",
             "AIRL and MaxEnt IRL in one environment and in several (appendix B.2)"),
    StudyRow("airl-poles", "design.airl_poles",
             "A reward learned by AIRL and PPO, in unseen physics (Algorithms 8 and 9)"),
)
# fmt: on
