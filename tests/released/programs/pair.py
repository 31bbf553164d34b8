from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.conditions import StopMessageTermination
from autogen_agentchat.teams import RoundRobinGroupChat


def team(chat):
    system = "Compute with fenced Python code. Put the final answer inside \\boxed{}."
    author = AssistantAgent("author", chat.model_client, system_message=system)
    agents = [author, chat.executor()]
    return RoundRobinGroupChat(agents, termination_condition=StopMessageTermination())
