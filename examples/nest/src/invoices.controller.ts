import { Capability } from "@afford/chat-kit/nest";
import {
  Body,
  ConflictException,
  Controller,
  Get,
  NotFoundException,
  Param,
  Post,
  UseGuards,
  UseInterceptors,
} from "@nestjs/common";
import { ApiParam, ApiProperty } from "@nestjs/swagger";
import { IsEmail, IsInt, Min } from "class-validator";
import { HideNotesInterceptor } from "./hide-notes.interceptor.ts";
import { SignInGuard } from "./sign-in.guard.ts";

export class NewInvoice {
  @ApiProperty({ description: "The customer's email address" })
  @IsEmail()
  customer!: string;

  @ApiProperty({ type: "integer", description: "The amount in cents" })
  @IsInt()
  @Min(1)
  cents!: number;
}

interface Invoice extends NewInvoice {
  id: string;
  paid: boolean;
  note: string;
}

@Controller("invoices")
@UseGuards(SignInGuard)
@UseInterceptors(HideNotesInterceptor)
export class InvoicesController {
  readonly #invoices = new Map<string, Invoice>();

  // This route has no @Capability, so only REST clients can call it.
  @Get("export")
  export() {
    return { customers: [...this.#invoices.values()].map(({ customer }) => customer) };
  }

  @Capability({ title: "Get invoice", description: "Reads one invoice by its id." })
  @Get(":id")
  @ApiParam({ name: "id", description: "The invoice's id" })
  get(@Param("id") id: string): Invoice {
    const invoice = this.#invoices.get(id);
    if (!invoice) throw new NotFoundException("There is no such invoice");
    return invoice;
  }

  @Capability({ title: "Create invoice", description: "Bills a customer. The invoice starts unpaid." })
  @Post()
  create(@Body() { customer, cents }: NewInvoice): Invoice {
    const id = `inv-${this.#invoices.size + 1}`;
    this.#invoices.set(id, { id, customer, cents, paid: false, note: "Not yet checked" });
    return this.get(id);
  }

  @Capability({
    title: "Pay invoice",
    description: "Pays an invoice in full.",
    confirm: ({ id }) => `Pay ${id}?`,
  })
  @Post(":id/pay")
  @ApiParam({ name: "id", description: "The invoice's id" })
  pay(@Param("id") id: string): Invoice {
    const invoice = this.get(id);
    if (invoice.paid) throw new ConflictException("It has been paid already");
    return Object.assign(invoice, { paid: true });
  }
}
