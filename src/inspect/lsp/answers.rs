//! The server's answer to each request about a document.

use std::collections::HashMap;

use lsp_server::{ErrorCode, Request, Response};
use lsp_types::request::{self, Request as Method};
use lsp_types::{
    CompletionItem, CompletionItemKind, CompletionResponse, DocumentSymbol, Hover, HoverContents, Location,
    MarkupContent, MarkupKind, Position, ReferenceParams, RenameParams, SymbolKind, TextDocumentPositionParams,
    TextEdit, WorkspaceEdit,
};
use mipsc_assemble::{Occurrence, Part, forms_of, operations};
use mipsc_core::isa::Reg;
use serde_json::json;

use super::workspace::{Index, Mention, Workspace, is_definition, range};

/// The words of the program that a document belongs to, and the one at the cursor.
fn look_up(workspace: &Workspace, at: &TextDocumentPositionParams) -> (Index, Option<Mention>) {
    let index = workspace.index(&workspace.store.path_of(&at.text_document.uri));
    let mention = index.at(at.position.line, at.position.character);
    (index, mention)
}

fn location(workspace: &Workspace, index: &Index, mention: Mention) -> Option<Location> {
    let word = index.word(mention);
    workspace.location(&index.0[mention.0].0, range(word.line, &word.columns))
}

fn hover(workspace: &Workspace, at: &TextDocumentPositionParams) -> Option<Hover> {
    let (index, mention) = look_up(workspace, at);
    let text = MarkupContent { kind: MarkupKind::Markdown, value: workspace.describe(&index, mention?)? };
    Some(Hover { contents: HoverContents::Markup(text), range: None })
}

fn completions(workspace: &Workspace, at: &TextDocumentPositionParams) -> CompletionResponse {
    let (index, mention) = look_up(workspace, at);
    let Position { line, character: column } = at.position;
    let is_operand =
        index.0[0].1.iter().any(|word| word.line == line && word.part == Part::Operation && word.columns.end < column);
    // Editors disagree on whether `$` and `.` are part of a word, so each item says what it replaces.
    let replaced = range(line, &(mention.map_or(column, |mention| index.word(mention).columns.start)..column));
    let item = |label: &str, kind: CompletionItemKind, detail: Option<&str>| CompletionItem {
        label: label.to_owned(),
        kind: Some(kind),
        detail: detail.map(str::to_owned),
        text_edit: Some(TextEdit::new(replaced, label.to_owned()).into()),
        ..CompletionItem::default()
    };
    let words = index.mentions().map(|mention| index.word(mention));
    let names = words.filter(|word| is_definition(word) && (word.part != Part::Macro) == is_operand);
    let mut items: Vec<_> = names.map(|word| item(&word.text, CompletionItemKind::REFERENCE, None)).collect();
    if is_operand {
        let registers = (0..32).flat_map(|number| [Reg(number), Reg::float(number.into())]);
        items.extend(registers.map(|register| item(&register.to_string(), CompletionItemKind::VARIABLE, None)));
    } else {
        let keyword = |name| item(name, CompletionItemKind::KEYWORD, forms_of(name).first().map(|(_, what)| *what));
        items.extend(operations().into_iter().map(keyword));
    }
    items.into()
}

fn definition(workspace: &Workspace, at: &TextDocumentPositionParams) -> Option<Location> {
    let (index, mention) = look_up(workspace, at);
    location(workspace, &index, index.definition(mention?)?)
}

fn references(workspace: &Workspace, asked: &ReferenceParams) -> Option<Vec<Location>> {
    let (index, mention) = look_up(workspace, &asked.text_document_position);
    let is_wanted = |found: &Mention| asked.context.include_declaration || !is_definition(index.word(*found));
    Some(
        index
            .references(mention?)
            .into_iter()
            .filter(is_wanted)
            .filter_map(|found| location(workspace, &index, found))
            .collect(),
    )
}

#[allow(deprecated, reason = "the structure cannot be made without its old field")]
fn outline(words: &[Occurrence]) -> Vec<DocumentSymbol> {
    let mut is_data = false;
    let symbol = |word: &Occurrence| {
        if matches!(word.text.as_str(), ".data" | ".kdata" | ".text" | ".ktext") {
            is_data = word.text.ends_with("data");
        }
        let kind = match word.part {
            Part::Label if word.in_macro.is_some() => return None,
            Part::Label if is_data => SymbolKind::VARIABLE,
            Part::Label | Part::Macro => SymbolKind::FUNCTION,
            Part::Constant => SymbolKind::CONSTANT,
            _ => return None,
        };
        let range = range(word.line, &word.columns);
        let name = word.text.clone();
        Some(DocumentSymbol {
            name,
            kind,
            range,
            selection_range: range,
            detail: None,
            tags: None,
            deprecated: None,
            children: None,
        })
    };
    words.iter().filter_map(symbol).collect()
}

fn rename(workspace: &Workspace, asked: &RenameParams) -> Result<WorkspaceEdit, String> {
    let (index, mention) = look_up(workspace, &asked.text_document_position);
    if let Some(objection) = index.objection_to(&asked.new_name) {
        return Err(objection);
    }
    let mut changes = HashMap::<_, Vec<TextEdit>>::new();
    let mentions = mention.into_iter().flat_map(|mention| index.references(mention));
    for Location { uri, range } in mentions.filter_map(|mention| location(workspace, &index, mention)) {
        changes.entry(uri).or_default().push(TextEdit::new(range, asked.new_name.clone()));
    }
    if changes.is_empty() {
        return Err("only a label, a constant or a macro can be renamed".to_owned());
    }
    Ok(WorkspaceEdit::new(changes))
}

fn reply<M: Method>(request: Request, answer: impl FnOnce(M::Params) -> Result<M::Result, String>) -> Response {
    match serde_json::from_value(request.params).map(answer) {
        Ok(Ok(result)) => Response::new_ok(request.id, result),
        Ok(Err(why)) => Response::new_err(request.id, ErrorCode::RequestFailed as i32, why),
        Err(error) => Response::new_err(request.id, ErrorCode::InvalidParams as i32, error.to_string()),
    }
}

pub fn answer(workspace: &Workspace, mut request: Request) -> Response {
    use request::{Completion, DocumentSymbolRequest, GotoDefinition, HoverRequest, References, Rename};
    match request.method.as_str() {
        HoverRequest::METHOD => {
            reply::<HoverRequest>(request, |asked| Ok(hover(workspace, &asked.text_document_position_params)))
        }
        Completion::METHOD => {
            reply::<Completion>(request, |asked| Ok(Some(completions(workspace, &asked.text_document_position))))
        }
        GotoDefinition::METHOD => reply::<GotoDefinition>(request, |asked| {
            Ok(definition(workspace, &asked.text_document_position_params).map(Into::into))
        }),
        References::METHOD => {
            // Some editors leave this out.
            if let Some(parameters) = request.params.as_object_mut() {
                parameters.entry("context").or_insert(json!({"includeDeclaration": true}));
            }
            reply::<References>(request, |asked| Ok(references(workspace, &asked)))
        }
        Rename::METHOD => reply::<Rename>(request, |asked| rename(workspace, &asked).map(Some)),
        DocumentSymbolRequest::METHOD => reply::<DocumentSymbolRequest>(request, |asked| {
            Ok(Some(outline(&workspace.index(&workspace.store.path_of(&asked.text_document.uri)).0[0].1).into()))
        }),
        _ => Response::new_err(request.id, ErrorCode::MethodNotFound as i32, request.method),
    }
}
