// One page for each kind of code editor: ?editor=NAME. Each indents and closes brackets as one types.
// Show writes out what the editor itself says that it holds. With &locked, the editor is read-only.
const query = new URLSearchParams(location.search);
const box = document.querySelector("#editor");
const start = "old = 1\nolder = 2";
const readOnly = query.has("locked");

async function monaco(editContext) {
  const { editor, languages } = await import("monaco-editor/editor/editor.api.js");
  // Nothing here needs the editor's worker.
  window.MonacoEnvironment = { getWorker: () => new Worker(URL.createObjectURL(new Blob([]))) };
  languages.register({ id: "script" });
  languages.setLanguageConfiguration("script", {
    brackets: ["()", "[]", "{}"].map((pair) => [...pair]),
    autoClosingPairs: ["()", "[]", "{}", '""'].map(([open, close]) => ({ open, close })),
  });
  const made = editor.create(box, { value: start, language: "script", ariaLabel: "Source", editContext, readOnly });
  return () => made.getValue();
}

const editors = {
  monaco: () => monaco(true),
  "monaco-textarea": () => monaco(false),
  async codemirror() {
    const [{ EditorView, basicSetup }, { python }] = await Promise.all([
      import("codemirror"),
      import("@codemirror/lang-python"),
    ]);
    const label = EditorView.contentAttributes.of({ "aria-label": "Source" });
    const height = EditorView.theme({ "&": { height: "200px" } });
    const view = new EditorView({ doc: start, parent: box, extensions: [basicSetup, python(), label, height] });
    return () => view.state.doc.toString();
  },
  async codemirror5() {
    const { default: CodeMirror } = await import("codemirror5");
    await import("codemirror5/lib/codemirror.css");
    const made = CodeMirror(box, { value: start, lineNumbers: true, screenReaderLabel: "Source" });
    made.setSize(null, 200);
    return () => made.getValue();
  },
  async ace() {
    const { default: ace } = await import("ace-builds");
    const made = ace.edit(box, { value: start, textInputAriaLabel: "Source", enableKeyboardAccessibility: false });
    made.textInput.getElement().setAttribute("aria-label", "Source");
    return () => made.getValue();
  },
};

const held = await editors[query.get("editor")]();
document.querySelector("#show").onclick = () => {
  document.querySelector("#shown").dataset.held = held();
};
document.title = "Ready";
