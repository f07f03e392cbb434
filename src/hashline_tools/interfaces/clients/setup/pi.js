// Written by `hashline install pi`, which replaces any change. It adds the server, and draws each edit as a diff.
import { Text } from "@earendil-works/pi-tui";

const command = [];

const WRITER = /^mcp__hashline__(hashline_)?edit$/;
const COLOURS = { "+": "toolDiffAdded", "-": "toolDiffRemoved" };

export default function (pi) {
  pi.registerMcpServer("hashline", { command: command[0], args: command.slice(1), exposure: "direct" });

  pi.on("session_start", () => {
    if (command.includes("--replace")) {
      pi.setActiveTools(pi.getActiveTools().filter((name) => name !== "edit" && name !== "write"));
    }
  });

  pi.on("tool_result", ({ toolName, details, structuredContent }) => {
    const diff = WRITER.test(toolName) && structuredContent?.structuredContent?.diff;
    return diff ? { details: { ...details, diff } } : undefined;
  });

  pi.registerToolRenderer((toolName, next) => {
    const usual = next();
    if (!WRITER.test(toolName)) return usual;
    const renderResult = (result, options, theme, context) => {
      const lines = result.details?.diff?.split("\n");
      if (!lines) return usual.renderResult(result, options, theme, { ...context, lastComponent: undefined });
      return new Text(lines.map((line) => theme.fg(COLOURS[line[0]] ?? "toolDiffContext", line)).join("\n"), 0, 0);
    };
    return { ...usual, renderResult };
  });
}
