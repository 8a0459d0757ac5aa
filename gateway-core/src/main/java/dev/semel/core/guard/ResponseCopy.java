package dev.semel.core.guard;

import dev.semel.core.codec.Bytes;
import dev.semel.core.http.Body;
import dev.semel.core.http.BodyStream;
import dev.semel.core.memory.Footprint;
import dev.semel.core.memory.MemoryBudget;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.List;

/**
 * The copy of a response body that is to be stored, with a cursor for the client that is fed from it.
 *
 * <p>A body of known length gets one array, and is charged at once for all that storing it will take. Any other grows by
 * blocks, so that it is charged little more than it has received, and pays for being stored only when it ends.
 */
final class ResponseCopy {
    private static final int MIN_BLOCK_BYTES = 512;

    private final long length;
    private final MemoryBudget.Allowance memory;
    private final List<byte[]> blocks = new ArrayList<>(1);
    private int size;
    private int capacity;
    private long charged;
    private int sent;
    /** The block that holds the next byte for the client, and where in the body that block starts. */
    private int sendingBlock;

    private int sendingBlockStart;

    ResponseCopy(long length, MemoryBudget.Allowance memory) {
        this.length = length;
        this.memory = memory;
    }

    int size() {
        return size;
    }

    /** Copies the chunk, unless there is no memory for it. */
    boolean tryAppend(ByteBuf chunk, MemoryBudget.Use use) {
        int bytes = chunk.readableBytes();
        int spare = capacity - size;
        int blockBytes = bytes > spare ? nextBlockBytes(bytes - spare) : 0;
        if (blockBytes > 0 && !tryCharge(costOf(blockBytes), capacity + blockBytes, use)) {
            return false;
        }
        int fitting = Math.min(bytes, spare);
        if (fitting > 0) {
            byte[] last = blocks.get(blocks.size() - 1);
            chunk.getBytes(chunk.readerIndex(), last, last.length - spare, fitting);
        }
        if (blockBytes > 0) {
            byte[] block = new byte[blockBytes];
            chunk.getBytes(chunk.readerIndex() + fitting, block, 0, bytes - fitting);
            blocks.add(block);
            capacity += blockBytes;
        }
        size += bytes;
        return true;
    }

    /** Whether waiting could let {@link #tryAppend} succeed. */
    boolean couldEverAppend(ByteBuf chunk) {
        int blockBytes = nextBlockBytes(chunk.readableBytes());
        return memory.couldEverAdd(costOf(blockBytes), capacity + blockBytes, MemoryBudget.Use.RESPONSE);
    }

    /** Pays for storing the body, which has ended, and joins it into one array. */
    boolean tryFinish(MemoryBudget.Use use) {
        if (!tryCharge(storingCost(), size, use)) {
            return false;
        }
        if (blocks.size() > 1) {
            byte[] whole = new byte[size];
            int at = 0;
            for (byte[] block : blocks) {
                System.arraycopy(block, 0, whole, at, Math.min(block.length, size - at));
                at += block.length;
            }
            blocks.clear();
            blocks.add(whole);
            sendingBlock = 0;
            sendingBlockStart = 0;
        }
        return true;
    }

    /** Whether waiting could let {@link #tryFinish} succeed, if at last as an ordinary response. */
    boolean couldEverFinish() {
        return memory.couldEverAdd(storingCost(), size, MemoryBudget.Use.RESPONSE);
    }

    /** The body, after {@link #tryFinish}. */
    Bytes bytes() {
        return size == 0 ? Bytes.EMPTY : new Bytes(blocks.get(0), 0, size);
    }

    boolean hasUnsent() {
        return sent < size;
    }

    /** The next piece for the client. */
    ByteBuf nextSlice() {
        byte[] block = blocks.get(sendingBlock);
        if (sent == sendingBlockStart + block.length) {
            sendingBlockStart = sent;
            block = blocks.get(++sendingBlock);
        }
        int from = sent - sendingBlockStart;
        int bytes = Math.min(Math.min(block.length - from, size - sent), BodyStream.SLICE_BYTES);
        sent += bytes;
        return Unpooled.wrappedBuffer(block, from, bytes);
    }

    /** Gives up the copy. What the client has yet to get goes into its stream, and stays charged. */
    void drop(BodyStream toClient) {
        long stillHeld = hasUnsent() && !toClient.isClosed() ? capacity - sendingBlockStart : 0;
        while (hasUnsent()) {
            toClient.push(nextSlice());
        }
        blocks.clear();
        memory.remove(charged - stillHeld);
    }

    private int nextBlockBytes(int needed) {
        if (length != Body.UNKNOWN_LENGTH) {
            return (int) length;
        }
        return Math.max(needed, size == 0 ? 0 : Math.min(Math.max(size / 16, MIN_BLOCK_BYTES), BodyStream.SLICE_BYTES));
    }

    private long costOf(int blockBytes) {
        return length == Body.UNKNOWN_LENGTH ? blockBytes : (long) Footprint.STORED_COPIES * blockBytes;
    }

    private long storingCost() {
        return Math.max(0, (long) Footprint.STORED_COPIES * size - charged);
    }

    private boolean tryCharge(long bytes, int bodyBytes, MemoryBudget.Use use) {
        boolean granted = memory.tryAdd(bytes, bodyBytes, use);
        charged += granted ? bytes : 0;
        return granted;
    }
}
