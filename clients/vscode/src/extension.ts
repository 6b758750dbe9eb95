import { isAbsolute } from "node:path";
import * as vscode from "vscode";
import { DocumentSelector, Executable, LanguageClient, State } from "vscode-languageclient/node";
import { Pane } from "./pane";
import * as protocol from "./protocol";

const languages = ["llvm", "c", "cpp", "cuda-cpp"];

// These settings have the scope "machine", so a workspace cannot set them.
function serverCommand(): Executable {
  const settings = vscode.workspace.getConfiguration("dagd");
  const path = settings.get("path", "");
  if (path && !isAbsolute(path)) throw new Error("dagd.path must be an absolute path.");
  const args = ["lsp"];
  for (const name of ["clang", "server"]) {
    const value = settings.get(name, "");
    if (value) args.push(`--${name}=${value}`);
  }
  // From "/", no relative entry of PATH leads into the workspace.
  return { command: path || "dagc", args, options: { cwd: "/" } };
}

class Extension implements vscode.Disposable {
  private readonly pane = new Pane();
  private client: LanguageClient | undefined;
  private target: protocol.Target = { triple: "", cpu: "", intelSyntax: false };
  private followed: vscode.TextEditor | undefined;

  private readonly subscriptions = [
    this.pane,
    vscode.commands.registerCommand("dagd.showPreview", this.showPreview, this),
    vscode.commands.registerCommand("dagd.selectTarget", this.selectTarget, this),
    vscode.commands.registerCommand("dagd.toggleSyntax", (): void =>
      this.setTarget({ intelSyntax: !this.target.intelSyntax }),
    ),
    vscode.window.onDidChangeActiveTextEditor(this.follow, this),
    vscode.window.onDidChangeTextEditorSelection((event): void => this.follow(event.textEditor)),
    vscode.window.onDidChangeVisibleTextEditors(this.sendCursor, this),
    vscode.workspace.onDidChangeConfiguration(async (event): Promise<void> => {
      if (event.affectsConfiguration("dagd")) await this.start();
    }),
  ];

  async start(): Promise<void> {
    await this.stop();
    try {
      this.client = this.newClient();
    } catch (error) {
      void vscode.window.showErrorMessage(String(error));
      return;
    }
    // The client tells the user why it did not start.
    await this.client.start().catch((): void => undefined);
    this.follow(vscode.window.activeTextEditor);
  }

  async stop(): Promise<void> {
    if (this.client?.isRunning()) await this.client.dispose();
    this.client = undefined;
  }

  dispose(): void {
    for (const each of this.subscriptions) each.dispose();
  }

  private newClient(): LanguageClient {
    const client = new LanguageClient("dagd", "dagd", serverCommand(), {
      documentSelector: languages.flatMap((language): DocumentSelector => [
        { language, scheme: "file" },
        { language, scheme: "untitled" },
      ]),
      middleware: {
        // The server ignores a cursor in a file that it does not know yet.
        didOpen: async (document, next): Promise<void> => {
          await next(document);
          if (document === this.followed?.document) this.sendCursor();
        },
      },
    });
    client.onNotification(protocol.preview, ({ uri, rows }): void =>
      this.pane.show(client.protocol2CodeConverter.asUri(uri), rows),
    );
    client.onDidChangeState(({ newState }): void => {
      if (newState === State.Running) void client.sendNotification(protocol.target, this.target);
    });
    return client;
  }

  private async showPreview(): Promise<void> {
    this.follow(vscode.window.activeTextEditor);
    await this.pane.open();
    this.sendCursor();
  }

  private follow(editor: vscode.TextEditor | undefined): void {
    if (!editor || editor !== vscode.window.activeTextEditor) return;
    if (!languages.includes(editor.document.languageId)) return;
    this.followed = editor;
    this.sendCursor();
  }

  private sendCursor(): void {
    if (!this.client?.isRunning()) return;
    if (!this.pane.editor || !this.followed) {
      this.pane.unlink();
      void this.client.sendNotification(protocol.stopPreview);
      return;
    }
    const { document, selection } = this.followed;
    this.pane.linkFromSource(selection.active.line);
    void this.client.sendNotification(
      protocol.cursor,
      this.client.code2ProtocolConverter.asTextDocumentPositionParams(document, selection.active),
    );
  }

  private async selectTarget(): Promise<void> {
    const offered: protocol.Capabilities | undefined =
      this.client?.initializeResult?.capabilities.experimental;
    const items = [{ label: "Default", description: "as the file says", triple: "", cpu: "" }];
    for (const { triple, cpus } of offered?.dagdTargets ?? []) {
      for (const cpu of cpus) items.push({ label: cpu, description: triple, triple, cpu });
    }
    const options = { placeHolder: "Target and CPU", matchOnDescription: true };
    const picked = await vscode.window.showQuickPick(items, options);
    if (picked) this.setTarget({ triple: picked.triple, cpu: picked.cpu });
  }

  private setTarget(change: Partial<protocol.Target>): void {
    this.target = { ...this.target, ...change };
    if (this.client?.isRunning()) void this.client.sendNotification(protocol.target, this.target);
  }
}

let extension: Extension | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  extension = new Extension();
  context.subscriptions.push(extension);
  await extension.start();
}

export async function deactivate(): Promise<void> {
  await extension?.stop();
}
