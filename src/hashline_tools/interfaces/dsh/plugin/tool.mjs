// One of the worker's tools as DSH takes it: its schema, its card, its approval, and the call itself.
import { OWN_FILE, STAND_IN } from './gates.mjs'
import { Host } from './host.mjs'
import { compactedCalls, loggedCall, reads } from './sessions.mjs'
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

/** A hook that was written for the stock tool changes `lines`, and knows nothing of `text`. */
function pageOf({ text, lines }) {
  let at = 0
  const agree = text !== undefined && lines.every(line => (at = text.indexOf(line.text, at)) >= 0)
  return agree ? text : lines.map(line => `${line.anchor || line.number}:${line.text}`).join('\n')
}

/** Gives a function, since the session's mode can change during a call. */
async function sandboxPolicy(ctx, dsh, exec, { sandbox_permissions: requestedMode, justification }) {
  if (ctx.fs.sandboxMode === undefined) return () => undefined
  try {
    dsh.validateEscalationArgs(requestedMode || undefined, justification?.toString() || undefined)
  } catch (error) {
    throw new dsh.HashlineError(`[INVALID_ARGS] Nothing was written: ${error.message}.`, 'INVALID_ARGS')
  }
  const policy = () => ctx.get('sandboxPolicy').resolve(exec.agent ? { session: exec.agent.session } : {})
  if (!requestedMode) return policy
  const { agent, callId, name: toolName, signal } = exec
  const mode = await dsh.approveEscalation(
    { requestedMode, justification, effectiveMode: policy().mode, subject: 'operation' },
    { approver: ctx.get('approval'), agent, callId, toolName, signal },
  )
  return () => ({ ...policy(), mode })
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
    for (const [key, { version, legacy }] of Object.entries(observed)) {
      const target = host.targets.get(key)
      host.record.legacy.set(target.targetKey, legacy)
      if (tool.name === 'read') reads.set(host.exec, { key: target.targetKey, text: value.text })
      ctx.emit('fs/observed', target, version ? { kind: 'present', version } : { kind: 'absent' }, host.exec)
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
    const remarks = await host.gates.settle(value), changed = remarks.find(remark => remark.isTheResult)
    if (changed?.isError) throw new dsh.HashlineError(`[FS_PERMISSION_DENIED] ${changed.text}`, 'FS_PERMISSION_DENIED')
    if (changed) {
      const kept = { ...changed.value, text: changed.text }
      return tool.name === 'read' && pageOf(kept) !== kept.text ? { ...kept, lines: [] } : kept
    }
    if (!remarks.length) return value
    const field = 'text' in value ? 'text' : 'note'
    return { ...value, [field]: [value[field], ...remarks.map(remark => remark.text)].filter(Boolean).join('\n\n') }
  }

  const card = CARDS[tool.name]
  return {
    name: tool.name,
    description: tool.description,
    parameters: { ...tool.parameters, properties: { ...tool.parameters.properties, ...escalation } },
    output: {
      schema: tool.output,
      render: (_, value) => [{ type: 'text', text: tool.name === 'read' ? pageOf(value) : (value.text ?? JSON.stringify(value)) }],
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
  const allowed = new WeakMap() // by agent: the last question that the user said yes to

  async function preview({ agent, signal = new AbortController().signal }, id) {
    const { name, arguments: logged } = loggedCall(agent.session, id) ?? {}, exec = { agent, signal }
    if (!tools.some(tool => tool.name === name && tool.writes) || !ctx.tools.get(name, agent)?.isHashline) return undefined
    const { sandbox_permissions, justification, ...args } = typeof logged === 'string' ? JSON.parse(logged) : logged
    const host = new Host(ctx, dsh, exec, await directoryOf(ctx, engine, exec), () => undefined, true)
    return (await forward(engine, host, name, args, { isPreview: true })).value.text
  }

  ctx.on('approval/request', async (request, next) => {
    const id = request.callId?.split(STAND_IN)[0], question = request.reason ?? `Allow this ${request.toolName}?`
    const diff = await preview(request, id).catch(error => { ctx.logger.warn(`hashline: no preview: ${error.message}`) })
    if (!diff) return next()
    request.displayReason ??= { en: question }
    request.reason = `${question}\n\nPreview:\n${diff}`
    // A rule sees the call's own file twice, in the call and in its stand-in. The user is asked once.
    if (request.callId.endsWith(OWN_FILE) && allowed.get(request.agent) === id + request.reason) return 'allowed-once'
    const outcome = await next()
    allowed.set(request.agent, outcome === 'allowed-once' && request.callId === id && id + request.reason)
    return outcome
  }, { prepend: true })
}
