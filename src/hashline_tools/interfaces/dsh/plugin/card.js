// In DSH's web page: the stock views of an edit and of its approval, given the diff that the plugin has sent.
window.__ModuleLoader__.load({ id: 'dsh-hashline-tools', factory: require => {
  const { createElement: h, useMemo } = require('react')
  const NO_ARGUMENTS = { has: () => false, complete: () => false, text: () => undefined } // so the row goes by `argsRaw`
  const TINTS = { '+': '#2ea04330', '-': '#f8514930' }

  // The stock row draws one file's `meta.diffs`, and only for a call that has these three arguments.
  const editRow = Stock => function EditRows({ block, ...props }) {
    const blocks = useMemo(() => {
      if (!block.call || !block.meta?.diffs?.length) return [block]
      return [...Map.groupBy(block.meta.diffs, diff => diff.path)].map(([file_path, diffs]) => {
        const argsRaw = JSON.stringify({ file_path, old_string: '', new_string: '' }), path = diffs[0].file ?? block.meta.path
        return { ...block, args: NO_ARGUMENTS, call: { ...block.call, argsRaw }, meta: { path, diffs } }
      })
    }, [block])
    return blocks.map((each, key) => h(Stock, { ...props, key, block: each }))
  }

  const approvalDetail = Stock => function ApprovalDetail(props) {
    const pending = props.useSessionStatus?.(statuses => statuses.get(props.sessionId)?.pendingInteraction)
    const isOurs = /^(hashline_)?edit$/.test(pending?.toolName) || props.callId.includes(':hashline:')
    const diff = isOurs && pending?.displayReason && pending.reason?.split('\n\nPreview:\n').slice(1).at(-1)
    if (!diff) return h(Stock, props)
    const style = line => ({ whiteSpace: 'pre-wrap', background: /^(---|\+\+\+) /.test(line) ? undefined : TINTS[line[0]] })
    return h('div', { 'data-hashline-preview': '' }, ...diff.split('\n').map(line => h('div', { style: style(line) }, line)))
  }

  /** Puts `around(stock)` in front of the stock entry, whenever that arrives. */
  function wrap(ctx, name, key, around) {
    ctx.slots.inject(name, () => {
      let remove
      const attempt = () => {
        const stock = !remove && ctx.slots.entries(name).find(entry => entry.options.key === key)
        if (!stock) return
        remove = () => {}
        remove = ctx.slots.register({ name, ...(key && { key }), locale: stock.locale, priority: -1 }, around(stock.component))
      }
      const unsubscribe = ctx.slots.subscribe(name, attempt)
      attempt()
      return () => { unsubscribe(); remove?.() }
    })
  }

  return {
    inject: ['slots'],
    apply(ctx) {
      wrap(ctx, 'tool.call.toolview', 'edit', editRow)
      wrap(ctx, 'conversation.approval.detail', undefined, approvalDetail)
    },
  }
} })
