// One of the worker's tools as DSH takes it: its schema, its card, its approval, and the call itself.
import { STAND_IN } from './gates.mjs'
import { Host } from './host.mjs'
import { compactedCalls, loggedCall } from './sessions.mjs'
import { WorkerStopped } from './worker.mjs'

const SEARCH_MS = 30_000 // as for the stock grep
const ESCALATION = 'Only to retry a call that the sandbox denied: the narrowest wider mode that allows it. The user is asked.'

/** The data that DSH's cards are drawn from. */
const CARDS = {
  read: ({ path, offset, totalLines, lines }, dsh) => {
    const lang = dsh.readLangHintForPath?.(path)
    return { path, offset, totalLines, lines: lines.map(({ number, text }) => ({ number, text })), ...(lang && { lang }) }
  },
  edit: ({ path, diffs }) => ({ path, diffs }),
  grep: ({ files, truncated }) => ({
    shape: 'matches',
    files: files.map(({ path, matches }) => ({ path, matches: matches.map(m => ({ lineNumber: m.number, line: m.text })) })),
    truncated,
    total: files.reduce((sum, file) => sum + file.matches.length, 0),
  }),
}

async function sandboxPolicy(ctx, dsh, exec, { sandbox_permissions: requestedMode, justification }) {
  if (ctx.fs.sandboxMode === undefined) return undefined
  try {
    dsh.validateEscalationArgs(requestedMode || undefined, justification?.toString() || undefined)
  } catch (error) {
    throw new dsh.HashlineError(`[INVALID_ARGS] Nothing was written: ${error.message}.`, 'INVALID_ARGS')
  }
  const policy = ctx.get('sandboxPolicy').resolve(exec.agent ? { session: exec.agent.session } : {})
  if (!requestedMode) return policy
  const { agent, callId, name: toolName, signal } = exec
  const mode = await dsh.approveEscalation(
    { requestedMode, justification, effectiveMode: policy.mode, subject: 'operation' },
    { approver: ctx.get('approval'), agent, callId, toolName, signal },
  )
  return { ...policy, mode }
}

async function directoryOf(ctx, engine, { agent, signal }) {
  if (!agent) return engine.settings.root
  return (await ctx.get('workingDirectory')?.ensure(agent, signal)) ?? agent.session.header.cwd
}

async function forward(engine, host, tool, args, more) {
  const { exec } = host, session = exec.agent?.session, path = args?.file_path ?? args?.path ?? '.'
  return engine.call({
    tool,
    arguments: args,
    session: session?.id ?? '',
    directory: host.cwd,
    local: host.local,
    callId: exec.rootCallId ?? '',
    isProgram: exec.parent !== undefined,
    hasCompacted: host.writes && session !== undefined && compactedCalls(session).size > 0,
    // Nearly every call would ask for this first.
    found: typeof path === 'string' ? { [path]: await host.answer({ op: 'find', path }) } : {},
    ...more,
  }, host)
}

export function define(ctx, dsh, engine, tool) {
  const escalates = tool.writes && ctx.fs.sandboxMode !== undefined
  const escalation = escalates && {
    sandbox_permissions: { type: 'string', enum: [...dsh.ESCALATION_TARGETS], description: dsh.sandboxPermissionsDescription?.('operation') ?? ESCALATION },
    justification: { type: 'string', description: 'With sandbox_permissions: why it is needed, in one sentence for the user.' },
  }

  async function run(host, args) {
    const { refusal, value, observed } = await forward(engine, host, tool.name, args).catch(async error => {
      if (!(error instanceof WorkerStopped)) throw error
      // Or the model could read the file before the write lands.
      if (host.wrote) await host.pending
      const state = host.wrote ? 'The edit may have been written: read the files first.' : 'Nothing was written.'
      throw new dsh.HashlineError(`[FS_IO_ERROR] Hashline's worker stopped (${error.message}). ${state}`, 'FS_IO_ERROR')
    })
    if (refusal) throw new dsh.HashlineError(refusal.message, refusal.code)
    for (const [key, version] of Object.entries(observed)) {
      ctx.emit('fs/observed', host.targets.get(key), version ? { kind: 'present', version } : { kind: 'absent' }, host.exec)
    }
    return value
  }

  async function execute(args, exec) {
    const { sandbox_permissions, justification, ...own } = args ?? {}
    // Approval comes first, so that the worker holds no lock while the user decides.
    // Any tool may have to finish an edit that a kill cut short, so each has the session's policy.
    const policy = await sandboxPolicy(ctx, dsh, exec, tool.writes ? { sandbox_permissions, justification } : {})
    const host = new Host(ctx, dsh, exec, await directoryOf(ctx, engine, exec), policy, tool.writes)
    const value = await run(host, escalates ? own : args).catch(async error => {
      await host.gates.settle()
      throw error
    })
    const remarks = await host.gates.settle(value), texts = remarks.map(remark => remark.text)
    if (!remarks.length) return value
    if (tool.writes) return value.text ? { ...value, text: [value.text, ...texts].join('\n\n') } : value
    if (remarks[0].isError) throw new dsh.HashlineError(`[FS_PERMISSION_DENIED] ${texts[0]}`, 'FS_PERMISSION_DENIED')
    return { ...value, text: texts[0] }
  }

  const card = CARDS[tool.name]
  return {
    name: tool.name,
    description: tool.description,
    parameters: { ...tool.parameters, properties: { ...tool.parameters.properties, ...escalation } },
    output: {
      schema: tool.output,
      render: (_, value) => [{ type: 'text', text: value.text ?? JSON.stringify(value) }],
      ...(card && { presentationMeta: (_, value) => card(value, dsh) }),
    },
    ...(tool.name === 'grep' && { timeoutMs: SEARCH_MS }),
    isHashline: true,
    isConcurrencySafe: () => !tool.writes,
    execute,
  }
}

/** Adds to an approval prompt the diff that the call would make, from a trial that leaves no trace. */
export function previewApprovals(ctx, dsh, engine, tools) {
  ctx.on('approval/request', async (request, next) => {
    try {
      const { agent, signal = new AbortController().signal } = request, exec = { agent, signal }
      const { name, arguments: logged } = loggedCall(agent.session, request.callId?.split(STAND_IN)[0]) ?? {}
      if (tools.some(tool => tool.name === name && tool.writes) && ctx.tools.get(name, agent)?.isHashline) {
        const { sandbox_permissions, justification, ...args } = typeof logged === 'string' ? JSON.parse(logged) : logged
        const host = new Host(ctx, dsh, exec, await directoryOf(ctx, engine, exec), undefined, true)
        const { value } = await forward(engine, host, name, args, { isPreview: true })
        const question = request.reason ?? `Allow this ${request.toolName}?`
        request.displayReason ??= { en: question }
        request.reason = `${question}\n\nPreview:\n${value.text}`
      }
    } catch (error) {
      ctx.logger.warn(`hashline: no preview for this approval: ${error.message}`)
    }
    return next()
  }, { prepend: true })
}
