// PyPI's build of dsh leaves out a package from which its web page needs one error class.
const standIn = `data:text/javascript,${encodeURIComponent('export const DirectoryPickerError = class extends Error {}')}`

require('node:module').registerHooks({
  resolve(specifier, context, nextResolve) {
    try {
      return nextResolve(specifier, context)
    } catch (error) {
      if (specifier !== '@deepseek-ai/dsh-host-directory-picker') throw error
      return { url: standIn, shortCircuit: true }
    }
  },
})
