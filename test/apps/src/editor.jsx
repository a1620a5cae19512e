// Lexical, which keeps its own model of the text. The page ignores the server's answer.
import { LexicalComposer } from "@lexical/react/LexicalComposer";
import { useLexicalComposerContext } from "@lexical/react/LexicalComposerContext";
import { ContentEditable } from "@lexical/react/LexicalContentEditable";
import { LexicalErrorBoundary } from "@lexical/react/LexicalErrorBoundary";
import { HistoryPlugin } from "@lexical/react/LexicalHistoryPlugin";
import { OnChangePlugin } from "@lexical/react/LexicalOnChangePlugin";
import { RichTextPlugin } from "@lexical/react/LexicalRichTextPlugin";
import { $createParagraphNode, $createTextNode, $getRoot, FORMAT_TEXT_COMMAND } from "lexical";
import { useState } from "react";
import { createRoot } from "react-dom/client";

function Editor() {
  const [editor] = useLexicalComposerContext();
  const [text, setText] = useState("");
  const [status, setStatus] = useState("Draft");
  const publish = async () => {
    setStatus("Sending");
    await fetch("/api/notes", { method: "POST", body: JSON.stringify({ text }) });
    setStatus("Published");
  };
  return (
    <main>
      <button type="button" onClick={() => editor.dispatchCommand(FORMAT_TEXT_COMMAND, "bold")}>
        Bold
      </button>
      <RichTextPlugin contentEditable={<ContentEditable aria-label="Note" />} ErrorBoundary={LexicalErrorBoundary} />
      <HistoryPlugin />
      <OnChangePlugin onChange={(state) => setText(state.read(() => $getRoot().getTextContent()))} />
      <p>{text.split(/\s+/).filter(Boolean).length} words</p>
      <button type="button" onClick={publish}>
        Publish
      </button>
      <p role="status">{status}</p>
    </main>
  );
}

const config = {
  namespace: "notes",
  onError: console.error,
  editorState: () => $getRoot().append($createParagraphNode().append($createTextNode("An old draft"))),
};

createRoot(document.getElementById("app")).render(
  <LexicalComposer initialConfig={config}>
    <Editor />
  </LexicalComposer>,
);
