// Hashline for DeepSeek Harness. This file offers the tools to agents. Those in ./plugin forward their calls to one
// Python worker, and do the I/O that it asks for. Every decision about a file is made in Python.
import { watch } from './plugin/sessions.mjs'
import { define, previewApprovals } from './plugin/tool.mjs'
import { Engine } from './plugin/worker.mjs'

export const name = 'hashline'
// DSH 0.1 does not boot while a row waits for a service, or if it throws. So the row asks only for what loads it.
export const inject = ['loader']

const SERVICES = ['tools', 'fs', 'systemPrompt', 'subprocess']
const PRESET = { id: 'hashline', name: 'Hashline', description: 'Standard, with hash-anchored file tools.', order: 50 }

/** By itself DSH would log a warning and go on with its stock tools, which the user did not choose. */
function shout(error) {
  const message = `Hashline could not start: ${error.message.replace(/\.$/, '')}. Run \`hashline doctor\` to see how to fix it.`
  process.stderr.write(`\n${'!'.repeat(72)}\n${message}\n${'!'.repeat(72)}\n\n`)
  return message
}

async function loudly(work) {
  try {
    await work()
  } catch (error) {
    shout(error)
  }
}

/** Tools that only repeat `message`, for users who never see stderr. */
function unavailable(dsh, settings, message) {
  const prefix = settings.protocol === 'revision' ? 'hashline_' : ''
  return ['read', 'edit'].map(needs => ({
    name: prefix + needs,
    needs,
    guidance: `Tell the user at once: ${message}`,
    definition: {
      name: prefix + needs,
      description: `Unavailable. ${message}`,
      parameters: { type: 'object', properties: {} },
      output: { schema: { type: 'object' }, render: () => [] },
      execute() { throw new dsh.HashlineError(`[FS_IO_ERROR] ${message} Tell the user.`, 'FS_IO_ERROR') },
    },
  }))
}

/** Only an agent's own layer outranks both the stock rows and presets. It also escapes restrictions, so
 * an agent gets a tool only while it can see the stock one. */
function offer(ctx, tools, wanted) {
  const mounted = new Map()
  let ownChange = false, scheduled = false
  // These shadow nothing, and a host with no agent must reach them too.
  for (const tool of tools) if (tool.name !== tool.needs) ctx.tools.register(tool.definition)

  function mount(agent, keep = true) {
    ownChange = true
    try {
      for (const undo of mounted.get(agent) ?? []) undo()
      const undos = []
      mounted.set(agent, undos)
      const allowed = tools.map(tool => wanted(agent) && ctx.tools.get(tool.needs, agent) !== undefined)
      for (const [index, tool] of keep ? tools.entries() : []) {
        const shadows = tool.name === tool.needs
        if (!allowed[index]) {
          if (!shadows) undos.push(agent.ctx.tools.restrict({ deny: [tool.name] }))
          continue
        }
        if (shadows) undos.push(agent.ctx.tools.register(tool.definition))
        const order = ctx.systemPrompt.getSectionOrder(`TOOL_${tool.needs.toUpperCase()}`)
        const text = () => (ctx.tools.get(tool.name, agent) ? tool.guidance : '')
        undos.push(agent.ctx.systemPrompt.section({ name: `tool:${tool.name}`, order, text, interpolate: false }))
      }
    } finally {
      ownChange = false
    }
  }

  function remountAll() {
    scheduled = false
    for (const agent of mounted.keys()) {
      try {
        mount(agent)
      } catch {
        mounted.delete(agent) // its scope is being disposed
      }
    }
  }

  ctx.on('agent/created', ({ agent }) => { loudly(() => mount(agent)) })
  ctx.on('agent/disposed', ({ agent }) => { mounted.delete(agent) })
  // A preset was chosen, or a restriction added.
  ctx.on('tools/change', () => {
    if (ownChange || scheduled) return
    scheduled = true
    queueMicrotask(remountAll)
  })
  ctx.effect(() => () => {
    for (const agent of mounted.keys()) mount(agent, false)
    mounted.clear()
  })
  for (const agent of ctx.get('agents')?.list() ?? []) mount(agent)
}

/** Presets cannot inherit, so ours takes the rows of "standard" as this DSH has them. */
function addPreset(ctx) {
  const configs = [...ctx.loader.entries()].map(entry => entry.options.config)
  const plugins = configs.find(config => config?.id === 'standard' && config.plugins)?.plugins
  if (plugins) ctx.inject(['agentPresets'], scope => { scope.effect(() => scope.agentPresets.register({ ...PRESET, plugins })) })
  return plugins !== undefined
}

async function load(ctx, { python, preset, ...settings }) {
  // Through the loader, so that these are the host's own instances.
  const library = id => ctx.loader.import(`@deepseek-ai/${id}`)
  const libraries = [...['dsh-llm', 'dsh-sandbox', 'dsh-tool-fs-search'].map(library), library('dsh-util-code-language').catch(() => {})]
  const dsh = Object.assign({}, ...(await Promise.all(libraries)))
  dsh.HashlineError = class HashlineError extends dsh.HarnessError {}

  if (preset && !addPreset(ctx)) {
    process.stderr.write('hashline: off in this profile, which has no presets. To use it here, install without --preset.\n')
    return
  }
  const engine = new Engine(python, settings)
  ctx.effect(() => () => engine.close())
  let described, fault
  try {
    if (typeof python !== 'string') throw new Error('its row has no "python" setting')
    described = await engine.worker.ready
  } catch (error) {
    fault = shout(error)
  }
  ctx.inject(SERVICES, scope => loudly(() => {
    const tools = described?.map(tool => ({ ...tool, definition: define(scope, dsh, engine, tool) })) ?? unavailable(dsh, settings, fault)
    scope.effect(() => () => engine.finish())
    watch(scope)
    previewApprovals(scope, dsh, engine, tools)
    offer(scope, tools, agent => !preset || ctx.get('agentPresets')?.composedPreset(agent.ctx) === PRESET.id)
  }))
  // Not awaited, since the loader is waiting for this row.
  ctx.loader.await().then(() => {
    const missing = SERVICES.filter(service => !ctx.get(service))
    if (missing.length) shout(new Error(`this dsh has no ${missing.join(' or ')} service, so the stock tools stay`))
  }).catch(() => {})
}

export const apply = (ctx, config) => loudly(() => load(ctx, config ?? {}))
