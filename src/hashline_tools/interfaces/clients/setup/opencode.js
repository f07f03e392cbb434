// Written by `hashline install opencode`, which replaces any change. It serves OpenCode 1 and 2.
// OpenCode gives each MCP tool a permission of its own. This puts Hashline's under `read` and `edit`.
const command = [];

const SERVER = { type: "local", command };
const READERS = ["hashline_read", "hashline_grep", "hashline_hashline_read"];
const WRITERS = ["hashline_edit", "hashline_hashline_edit"];
const REPLACED = command.includes("--replace") ? ["edit", "write", "patch", "apply_patch"] : [];
const START_MILLISECONDS = 30_000;

// The server judges paths, since only it knows all the files that a call touches.
const forServer = (directory, rules) => ({ _opencode: { directory, rules } });

// What OpenCode 1 must decide itself: whether a tool is on offer, and whether to ask first.
function mirror(permission, action, tools) {
  // A later "*" outranks the action's rule, and covers our tools already.
  if (Object.keys(permission ?? {}).findLast((key) => key === action || key === "*") !== action) return;
  const given = permission[action];
  const { "*": general, ...exceptions } = typeof given === "string" ? { "*": given } : given;
  const effect = general === "deny" && Object.keys(exceptions).length ? "allow" : general;
  for (const tool of effect ? tools : []) permission[tool] ??= effect;
}

async function version1({ client, directory, worktree }) {
  const top = worktree && worktree !== "/" ? worktree : directory;
  return {
    async config(config) {
      config.mcp = { ...config.mcp, hashline: { ...SERVER, timeout: START_MILLISECONDS, ...config.mcp?.hashline } };
      const plan = (((config.agent ??= {}).plan ??= {}).permission ??= {});
      for (const tool of WRITERS) plan[tool] ??= "deny";
      for (const { permission } of [config, ...Object.values(config.agent)]) {
        mirror(permission, "read", READERS);
        mirror(permission, "edit", WRITERS);
      }
    },
    async "chat.message"(_, { message }) {
      for (const tool of REPLACED) (message.tools ??= {})[tool] = false;
    },
    async "tool.execute.before"({ tool, sessionID }, { args }) {
      if (!READERS.includes(tool) && !WRITERS.includes(tool)) return;
      const path = { id: sessionID };
      const [session, messages, agents] = await Promise.all([
        client.session.get({ path }),
        client.session.messages({ path, query: { limit: 10 } }),
        client.app.agents(),
      ]);
      const { agent } = messages.data.findLast(({ info }) => info.role === "assistant").info;
      const rules = [...agents.data.find(({ name }) => name === agent).permission, ...(session.data.permission ?? [])];
      Object.assign(args, forServer(top, rules.map((rule) => [rule.permission, rule.pattern, rule.action])));
    },
  };
}

async function version2(context) {
  await context.mcp.transform((servers) => {
    servers.set("hashline", { ...SERVER, codemode: false });
  });
  await context.tool.transform((tools) => {
    for (const tool of REPLACED) tools.remove(tool);
    for (const name of [...READERS, ...WRITERS]) {
      const action = WRITERS.includes(name) ? "edit" : "read";
      tools.update(name, (tool) => {
        const { execute } = tool;
        tool.options = { ...tool.options, permission: action };
        tool.execute = async (input, call) => {
          const { sessionID, agent: agentID, messageID, id } = call;
          const [agent, session] = await Promise.all([context.agent.get({ agentID }), context.session.get({ sessionID })]);
          const rules = [...agent.data.permissions, ...(session.permissions ?? [])];
          const general = rules.findLast((rule) => [action, "*"].includes(rule.action) && rule.resource === "*");
          // A rule for every action makes OpenCode ask by itself.
          if (general?.effect === "ask" && general.action === action) {
            const source = { type: "tool", messageID, id };
            await context.permission.assert({ action, resources: ["*"], save: ["*"], sessionID, agent: agentID, source });
          }
          const sent = rules.map((rule) => [rule.action, rule.resource, rule.effect]);
          return execute({ ...input, ...forServer(context.location.directory, sent) }, call);
        };
      });
    }
  });
  // OpenCode 2 would send its first request while the server is still starting.
  const isStarting = async () =>
    !(await context.tool.list()).some(({ id }) => READERS.includes(id)) &&
    ["pending", "connected"].includes((await context.mcp.list()).data.find(({ name }) => name === "hashline")?.status.status);
  await context.session.hook("prompt", async () => {
    const deadline = Date.now() + START_MILLISECONDS;
    while (Date.now() < deadline && (await isStarting())) await new Promise((resolve) => setTimeout(resolve, 50));
  });
}

export default { id: "hashline", server: version1, setup: version2 };
