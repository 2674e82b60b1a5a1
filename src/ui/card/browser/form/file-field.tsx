import { type ComponentChildren, h } from "preact";
import { encodeFile } from "../../../../contract/files.ts";
import { MAX_FILE_BYTES, sizeInWords } from "../../../../schema/file-form.ts";
import type { FileDraft } from "../draft/draft.ts";
import type { Scope } from "../draft/single.ts";

interface Props {
  draft: FileDraft;
  scope: Scope;
  edit(change: Partial<FileDraft>): void;
  attributes: object;
}

/** A file picker, on which a file can also be dropped. */
export function FilePicker(
  { draft, scope: { locale: { say } }, edit, attributes }: Props,
): ComponentChildren {
  const { file, reading, label, schema } = draft;

  async function take([picked, other]: File[]): Promise<void> {
    if (!picked) return;
    const error = other
      ? say("oneFile")
      : picked.size > MAX_FILE_BYTES && say("fileTooLarge", { max: sizeInWords(MAX_FILE_BYTES) });
    if (error) return edit({ error });
    edit({ reading: picked });
    // A folder can be dropped too, and fails only when it is read.
    const change = await encodeFile(picked).then(
      (file) => ({ file }),
      () => ({ error: say("fileUnreadable") }),
    );
    if (draft.reading === picked) edit({ ...change, reading: undefined });
  }

  function onChange({ currentTarget: input }: { currentTarget: HTMLInputElement }): void {
    take([...input.files!]);
    // The draft has the file now. Otherwise the same one could not be picked again.
    input.value = "";
  }

  function onDrop(event: DragEvent): void {
    event.preventDefault();
    take([...event.dataTransfer!.files]);
  }

  return (
    <div class="file-picker" onDragOver={(event) => event.preventDefault()} onDrop={onDrop}>
      <input
        {...attributes}
        type="file"
        accept={(schema.properties!.mime_type.examples as string[] | undefined)?.join()}
        onChange={onChange}
      />
      <bdi role="status">{reading ? say("fileReading") : file?.name ?? say("dropFile")}</bdi>
      {file && (
        <button
          type="button"
          class="link"
          aria-label={say("removeRow", { label })}
          onClick={() => edit({ file: undefined })}
        >
          {say("remove")}
        </button>
      )}
    </div>
  );
}
