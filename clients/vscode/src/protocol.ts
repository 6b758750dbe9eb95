// What `dagc lsp` adds to the Language Server Protocol. See docs/editors.md.
import {
  NotificationType,
  NotificationType0,
  TextDocumentPositionParams,
} from "vscode-languageclient";

export type Row = [kind: string, text: string, sourceLines: number[]];

export interface Preview {
  uri: string;
  version: number;
  rows: Row[];
}

export interface Target {
  triple: string;
  cpu: string;
  intelSyntax: boolean;
}

export interface Capabilities {
  dagdTargets: { triple: string; cpus: string[] }[];
}

export const cursor = new NotificationType<TextDocumentPositionParams>("dagd/cursor");
export const stopPreview = new NotificationType0("dagd/stopPreview");
export const target = new NotificationType<Target>("dagd/target");
export const preview = new NotificationType<Preview>("dagd/preview");
