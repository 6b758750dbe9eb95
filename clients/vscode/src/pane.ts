import * as vscode from "vscode";
import { Row } from "./protocol";

const uri = vscode.Uri.from({ scheme: "dagd", path: "/Machine code" });

function style(options: vscode.DecorationRenderOptions): vscode.TextEditorDecorationType {
  return vscode.window.createTextEditorDecorationType({ isWholeLine: true, ...options });
}

function color(name: string): vscode.ThemeColor {
  return new vscode.ThemeColor(name);
}

function wholeLine(line: number): vscode.Range {
  return new vscode.Range(line, 0, line, 0);
}

/** The side pane: a read-only document whose rows are linked to the lines of a source file. */
export class Pane implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;

  private rows: Row[] = [];
  private source = "";
  private sourceLine: number | undefined;

  private readonly styles: Record<string, vscode.TextEditorDecorationType> = {
    title: style({ fontWeight: "bold", color: color("editor.foreground") }),
    warning: style({ color: color("editorWarning.foreground") }),
    error: style({ color: color("editorError.foreground") }),
    added: style({ backgroundColor: color("diffEditor.insertedLineBackground") }),
    removed: style({ backgroundColor: color("diffEditor.removedLineBackground"), opacity: "0.6" }),
    stale: style({ opacity: "0.45" }),
  };
  private readonly linked = style({
    backgroundColor: color("editor.selectionHighlightBackground"),
    borderColor: color("focusBorder"),
    borderStyle: "solid",
    borderWidth: "0 0 0 3px",
    overviewRulerColor: color("focusBorder"),
  });

  private readonly subscriptions = [
    vscode.workspace.registerTextDocumentContentProvider(uri.scheme, this),
    vscode.workspace.onDidChangeTextDocument(({ document }): void => {
      if (document.uri.scheme === uri.scheme) this.paint(true);
    }),
    vscode.window.onDidChangeTextEditorSelection(({ textEditor, kind }): void => {
      // Without a kind, it only moved along with new rows.
      if (textEditor === this.editor && kind !== undefined) this.linkFromRow(textEditor);
    }),
  ];

  get editor(): vscode.TextEditor | undefined {
    return vscode.window.visibleTextEditors.find(
      (editor): boolean => editor.document.uri.scheme === uri.scheme,
    );
  }

  provideTextDocumentContent(): string {
    return this.rows.map(([, text]): string => text).join("\n");
  }

  async open(): Promise<void> {
    await vscode.window.showTextDocument(uri, {
      viewColumn: this.editor?.viewColumn ?? vscode.ViewColumn.Beside,
      preserveFocus: true,
      preview: false,
    });
  }

  show(source: vscode.Uri, rows: Row[]): void {
    this.source = source.toString();
    this.rows = rows;
    if (this.editor?.document.getText() === this.provideTextDocumentContent()) this.paint(true);
    this.changed.fire(uri);
  }

  /** Marks the rows that came from a line of the source, and scrolls to them. */
  linkFromSource(line: number): void {
    this.sourceLine = line;
    this.paint(true);
  }

  unlink(): void {
    for (const editor of vscode.window.visibleTextEditors) editor.setDecorations(this.linked, []);
  }

  dispose(): void {
    const all = [...this.subscriptions, ...Object.values(this.styles), this.linked, this.changed];
    for (const each of all) each.dispose();
  }

  private linkFromRow(pane: vscode.TextEditor): void {
    this.sourceLine = this.rows[pane.selection.active.line]?.[2][0];
    this.paint(false);
    if (this.sourceLine === undefined) return;
    for (const editor of this.sourceEditors()) {
      editor.revealRange(
        wholeLine(this.sourceLine),
        vscode.TextEditorRevealType.InCenterIfOutsideViewport,
      );
    }
  }

  private sourceEditors(): vscode.TextEditor[] {
    return vscode.window.visibleTextEditors.filter(
      (editor): boolean => editor.document.uri.toString() === this.source,
    );
  }

  private rowsWhere(matches: (row: Row) => boolean): vscode.Range[] {
    return this.rows.flatMap((row, at): vscode.Range[] => (matches(row) ? [wholeLine(at)] : []));
  }

  private paint(scroll: boolean): void {
    const pane = this.editor;
    if (!pane) return;
    for (const [kind, decoration] of Object.entries(this.styles)) {
      const rows = this.rowsWhere((row): boolean => row[0] === kind);
      // A text color reaches only the characters in the range.
      const ranges = rows.map((row): vscode.Range => row.with({ end: row.end.translate(0, 1e6) }));
      pane.setDecorations(decoration, ranges);
    }
    const line = this.sourceLine ?? -1;
    const linked = this.rowsWhere((row): boolean => row[2].includes(line));
    this.unlink();
    pane.setDecorations(this.linked, linked);
    for (const editor of linked.length ? this.sourceEditors() : []) {
      editor.setDecorations(this.linked, [wholeLine(line)]);
    }
    const wanted = this.rows[0]?.[0] === "error" ? wholeLine(0) : linked[0];
    if (scroll && wanted) {
      pane.revealRange(wanted, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    }
  }
}
